"""The shapes of the API's answers, which its OpenAPI document is made from."""
