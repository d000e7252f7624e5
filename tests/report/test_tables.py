from ordcore.pipeline.summary import Table
from ordcore.report.studies.tables import as_csv, as_latex, as_markdown


def test_a_users_text_stays_text_in_tables():
    table = Table("50% & <b>", ["=SUM(A1)", "x"], [[r"\input{a}|<script>", -0.5]], marked=[(0, 1)])
    assert as_csv(table).decode().startswith("'=SUM(A1),x\n\\input{a}|<script>,-0.5")
    assert r"\\input{a}\|\<script\> | **-0.5000**" in as_markdown(table).decode()
    assert (
        r"50\% \&" in as_latex(table, "t").decode()
        and r"\textbackslash{}input\{a\}" in as_latex(table, "t").decode()
    )


def test_a_table_without_rows_keeps_its_header_and_says_why():
    table = Table("Tests", ["Method", "p"], [], "Empty, since there is one method.")
    for text in (as_csv(table), as_markdown(table), as_latex(table, "t")):
        assert b"Method" in text and b"Empty, since there is one method." in text
