"""With no game running, do the same recording and seed give the same actions?"""
