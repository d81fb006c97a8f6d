"""What all charts share: one scale, and the layout of line and scatter charts."""
