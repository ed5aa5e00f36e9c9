"""A user's table or query, as it stands in the statements that read it."""

from dataclasses import dataclass
from itertools import pairwise

from binrules.errors import DataError
from binrules.targets.sql.dialect import Dialect


@dataclass(frozen=True)
class FromClause:
    """What follows FROM, in which `sql` is a quoted table, or a query in parentheses.

    `steps` are that query's common table expressions, where they must start the whole statement.
    """

    sql: str
    steps: str = ""
    step_names: tuple[str, ...] = ()

    def before(self, select: str) -> str:
        """Return the statement for a SELECT that reads `sql`, and has no WITH of its own."""
        return f"WITH {self.steps}\n{select}" if self.steps else select


def query_source(query: str, dialect: Dialect) -> FromClause:
    """Return a user's query as a source. Its text is cut in two if need be, but never rewritten."""
    query = query.strip().rstrip(";")
    whole = FromClause(_enclosed(query))
    if dialect.nests_with:
        return whole
    import sqlglot  # Slow to import, and seldom needed.
    from sqlglot import TokenType

    depths = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}
    try:
        tokens = sqlglot.tokenize(query, dialect.parser)
    except sqlglot.TokenError as error:
        raise DataError(f"Can't read the query: {error}") from None
    # A habit on SQL Server is to write ;WITH.
    tokens = [each for each in tokens if each.token_type != TokenType.SEMICOLON]
    if not tokens or tokens[0].token_type != TokenType.WITH:
        return whole
    names: list[str] = []
    depth = 0
    for previous, token in pairwise(tokens):
        follows_step = previous.token_type == TokenType.R_PAREN and token.token_type in depths
        if depth == 0 and (token.token_type == TokenType.SELECT or follows_step):
            steps = query[tokens[1].start : previous.end + 1]
            return FromClause(_enclosed(query[token.start :]), steps, tuple(names))
        if depth == 0 and previous.token_type in (TokenType.WITH, TokenType.COMMA):
            names.append(token.text)
        depth += depths.get(token.token_type, 0)
    raise DataError("The query starts with WITH, but no SELECT follows its steps.")


def _enclosed(query: str) -> str:
    return f"(\n{query}\n)"  # On lines of its own, in case it ends in a comment.
