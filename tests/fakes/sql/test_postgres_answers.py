from ci.postgres import corpus

MOST_UNKNOWN = 56


def test_every_statement_has_a_recorded_answer():
    assert list(corpus.recorded()) == corpus.cases(), "run `python -m ci.postgres --record`"


def test_an_answer_is_that_of_postgres_or_unknown():
    real = corpus.recorded()
    answers = dict(corpus.embedded_answers(list(real)))
    known = {sql: answer for sql, answer in answers.items() if "unknown" not in answer}
    assert known == {sql: real[sql] for sql in known}
    assert len(real) - len(known) <= MOST_UNKNOWN
