"""What an operator can see and do, shared by the terminal and the admin pages."""
