"""Does the agent see what is there: the text, the elements, and the sort of scene?"""
