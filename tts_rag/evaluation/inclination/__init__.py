"""The English-inclination suite: does the relevant source win, whatever its language?"""
