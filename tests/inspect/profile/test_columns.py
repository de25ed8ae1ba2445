from rich.text import Text

from tightwire._inspect.profile.table import columns


def test_cells_line_up_and_are_never_cut_folded_or_read_as_markup(monkeypatch):
    monkeypatch.setenv("COLUMNS", "10")
    long = "[red]a :smile: " * 500 + "end"
    rows = [["1", "漢字", long], ["200", "x", ""], ["", "", ""]]
    lines = columns([list(map(Text, row)) for row in rows], right=[0], margin=0)
    assert ["".join(part.text for part in line) for line in lines] == [
        f"  1  漢字  {long}",
        "200  x",
        "",
    ]
