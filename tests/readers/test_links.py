from ada_url import join_url
from hypothesis import given, settings
from hypothesis import strategies as st

from browserfetch.readers.links import Resolver

PIECES = [*"/./?#'\"<>`{}|^\\[]@:;%~ aZ0é-", "//", "..", "%2e", "%2E", "xn--", ".com", "0x", ":443"]
STARTS = ["", "/", "https://a.example/", "http://", "https://a.", "HTTP://A.example/"]
BASES = ["https://b.example/x/y?z#w", "https://u:p@b.example/", "http://b.example:81/", "file:///a"]


@settings(derandomize=True, max_examples=1000, deadline=None, database=None)
@given(
    st.sampled_from(BASES), st.sampled_from(STARTS), st.lists(st.sampled_from(PIECES), max_size=6)
)
def test_a_reference_leads_where_the_url_parser_says(base, start, pieces):
    reference = start + "".join(pieces)
    try:
        expected = join_url(base, reference)
    except ValueError:
        expected = ""
    assert Resolver(base)(reference) == expected
