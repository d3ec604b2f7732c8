"""What makes two addresses one page, and which addresses lie inside a site or folder."""
