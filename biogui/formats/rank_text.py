"""Decides whether spaces separate the cells of a rank file, or belong to the names in its one column."""

from collections import Counter

from biogui.formats.tables import Table, is_number, parse_table
from biogui.messages import _


def parse_rank_text(text: str, file_name: str) -> Table:
    table = parse_table(text, file_name)
    if len(table.rows[0].cells) > 1:
        return table
    lines = [row.cells[0].split() for row in table.rows]
    width = Counter(map(len, lines)).most_common(1)[0][0]
    start = next(index for index, words in enumerate(lines) if len(words) == width)  # Past any titles.
    body = lines[start + 1 :]
    has_numbers = bool(body) and all(any(map(is_number, words[:0:-1])) for words in body)
    first_names, second_names = [{words[column] for words in body if len(words) > column} for column in range(2)]
    has_shared_names = width > 1 and 2 * len(first_names & second_names) >= max(1, len(first_names))
    if width == 1 or not (has_numbers or has_shared_names or start == 0):
        return table
    if not (has_numbers or has_shared_names) or any(
        len(words) != width and '"' not in "".join(words) for words in body
    ):
        message = _("spaces could separate cells here, or be part of names. Separate the cells with commas or tabs.")
        raise table.make_error(table.rows[start], message)
    return parse_table(text, file_name, spaces=True, first_line=table.rows[start].line)
