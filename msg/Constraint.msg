# One part of a description, and whether the first candidate meets it.

string text
string state   # "satisfied", "violated" or "unverifiable"
