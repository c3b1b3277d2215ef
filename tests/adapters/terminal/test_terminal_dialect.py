from adapters.terminal.dialect import inert


def test_control_codes_are_removed_wherever_the_pieces_end():
    text = "a\x1b]52;c;eA==\x07\x9b2J\x08\u202e\rb\r\n"
    assert inert(text) == "a�]52;c;eA==��2J��b\n"
    assert "".join(map(inert, text)) == inert(text)


def test_ordinary_text_is_unchanged():
    text = "\tif a < b:  # 会議 👩‍👩‍👧 [bold]\n"
    assert inert(text) == text
