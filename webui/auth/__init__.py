"""Who is asking: sessions, and which private pages a visitor may see."""
