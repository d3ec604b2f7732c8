"""How a word's position is written in a field of names, such as the title or the headings.

It is `line << 14 | the line's length in words << 9 | place in the line`. So no phrase crosses lines, and whether
a match fills its line can be read off its position.
"""

LINE_SHIFT, LENGTH_SHIFT = 14, 9
MAX_LINES, MAX_LENGTH, MAX_PLACE = 1 << 18, 31, 500
