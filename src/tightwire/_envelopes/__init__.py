"""What goes round finished bytes: compression and sealing."""
