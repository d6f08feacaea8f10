"""Levenshtein's distance from a label to every start of a text, which libraries give only for the whole."""


def edit_distances(label: str, read: str, *, free_start: bool = False) -> list[int]:
    """Give the edits from a label to ``read[:j]`` for each j, or with ``free_start`` to its best tail.

    This is Myers's (1999) algorithm. It keeps a column of the usual table as the bits of two integers: the
    rows at which the distance goes up by one, and those at which it goes down.
    """
    if not label:
        return [0 if free_start else j for j in range(len(read) + 1)]
    places: dict[str, int] = {}
    for i, character in enumerate(label):
        places[character] = places.get(character, 0) | 1 << i
    all_rows, last_row = (1 << len(label)) - 1, 1 << len(label) - 1
    up, down, distances = all_rows, 0, [len(label)]
    for character in read:
        equal = places.get(character, 0)
        same_as_diagonal = (((equal & up) + up) ^ up) | equal | down
        over_left, under_left = down | ~(same_as_diagonal | up), up & same_as_diagonal
        distances.append(distances[-1] + bool(over_left & last_row) - bool(under_left & last_row))
        over_left, under_left = over_left << 1 | (0 if free_start else 1), under_left << 1
        up = (under_left | ~(same_as_diagonal | over_left)) & all_rows
        down = over_left & same_as_diagonal & all_rows
    return distances
