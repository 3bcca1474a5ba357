def about_different_things(toolkit, question, excerpt, marks, claim):
    return False
