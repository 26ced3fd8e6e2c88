import pytest

from techpulse_curation.licences import short_names


@pytest.mark.parametrize(
    ("stated", "names"),
    [
        ("CC-BY-4.0", "cc-by"),
        ("cc_by_nc", "cc-by-nc"),
        ("https://creativecommons.org/licenses/by-nc-sa/4.0/", "cc-by-nc-sa"),
        ("Creative Commons Attribution Non Commercial 4.0 International", "cc-by-nc"),
        ("Creative Commons Attribution Non Commercial No Derivatives 4.0", "cc-by-nc-nd"),
        ("CC BY (NC)", "cc-by-nc"),
        ("CC BY/NC", "cc-by-nc"),
        ("CC BY\u2011NC 4.0", "cc-by-nc"),
        ("CC-BY 4.0 (non-commercial)", "cc-by-nc"),
        ("CC0-1.0", "cc0"),
        ("Apache License, Version 2.0", "apache"),
        ("(MIT OR Apache-2.0)", "mit apache"),
        ("GNU Lesser General Public License v3.0 or later", "lgpl"),
        ("MIT AND SSPL-1.0", ""),
        ("cc-by, proprietary", ""),
        ("All rights reserved", ""),
    ],
)
def test_short_names(stated, names):
    assert short_names(stated) == set(names.split())
