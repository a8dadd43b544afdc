"""The record formats: canonical UTF-8 lines in, checked and typed rows out."""
