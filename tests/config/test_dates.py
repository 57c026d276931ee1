from datetime import UTC, date, datetime

import msgspec
import pytest
from freezegun import freeze_time

from dagcheck.config import parse_day, parse_period, parse_when
from dagcheck.config.dates import parse_duration, parse_moment
from dagcheck.config.days import holidays_in
from dagcheck.model.schedule import Period, When

YEAR = Period(date(2027, 1, 1), date(2027, 12, 31))


@pytest.mark.parametrize(
    "text",
    [
        "2027-01-25",
        " 2027/1/25 ",
        "20270125",
        "2027. 1. 25.",
        "25.01.2027",
        "1/25/2027",
        "25-JAN-2027",
        "January 25, 2027",
    ],
)
def test_a_day_that_can_mean_only_one_thing(text):
    assert parse_day(text) == date(2027, 1, 25)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2027", "is ambiguous: the day or the month may come first"),
        ("25/01/27", "is ambiguous: its year has two digits"),
        ("2027-02-30", "is not a date"),
        ("today", "is not a date"),
    ],
)
def test_any_other_day_is_refused_with_the_cause(refusal, text, cause):
    assert cause in refusal(parse_day, text)


@pytest.mark.parametrize(
    "text", ["2027-01-05T07:00:00Z", "2027-01-05 7:00", "2027-01-05T16:00+09:00", "2027-01-05 07:00:00 UTC"]
)
def test_timestamps(text):
    assert parse_moment(text) == datetime(2027, 1, 5, 7, tzinfo=UTC)


@pytest.mark.parametrize("text", ["2027-01-05 7:00 PM", "2027-01-05 07:00 CST", "2027-01-05T25:00"])
def test_a_doubtful_timestamp_is_refused(refusal, text):
    assert "is not a timestamp" in refusal(parse_moment, text)


@pytest.mark.parametrize("text", ["5400", "90m", "1h30m", "1.5 Hours", "1h 30min", "01:30:00"])
def test_durations(text):
    assert parse_duration(text) == 5400


def test_a_bare_day_is_a_ds_and_a_timestamp_the_logical_date():
    assert parse_when(date(2027, 1, 5), conf='{"a": 1}') == When(day=date(2027, 1, 5), conf={"a": 1})
    assert parse_when(datetime(2027, 1, 5)) == When(logical_date=datetime(2027, 1, 5, tzinfo=UTC))


def test_dates_made_under_freezegun_can_be_sent_to_a_worker():
    with freeze_time("2027-01-06"):
        sent = msgspec.json.encode(
            [parse_when("2027-01-05", now="2027-01-06"), parse_period("20270101", "20270102")]
        )
    assert msgspec.json.decode(sent)[0] == {"day": "2027-01-05", "now": "2027-01-06T00:00:00Z"}


def test_contradictions_are_refused(refusal):
    assert "keep one" in refusal(parse_when, "2027-01-05", on="2027-01-05")
    assert "before it starts" in refusal(parse_period, "2027-02-01", "2027-01-01")
    assert "JSON object" in refusal(parse_when, conf="[1]")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("days.txt", "2027-01-01\n\n# spring\n2027-03-21 Equinox\n"),
        ("days.txt", "2027-01-01, 2027-03-21"),
        (
            "days.csv",
            b'\xef\xbb\xbfExported 2026-12-01\r\nname;date\r\nNew Year;"1 Jan 2027"\r\n;\r\nx;21.03.2027\r\n',
        ),
        ("days.csv", "date,name\n2027-01-01 00:00:00,New Year\n2027-03-21 00:00:00,Equinox"),
        ("days.yml", "holidays: [2027-01-01, {date: 2027-03-21, name: Equinox}]"),
        ("days.json", '{"2027-01-01": "New Year", "2027-03-21": "Equinox"}'),
    ],
)
def test_files_of_dates(write, name, text):
    assert holidays_in(write({name: text}) / name, YEAR).keys() == {date(2027, 1, 1), date(2027, 3, 21)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date\n01/03/2027", "2: '01/03/2027' is ambiguous"),
        ("2027-01-01\nEaster", "2: the row holds no date"),
        ("a,2027-01-01,2027-01-02", "1: the row holds more than one date"),
        ("nothing", "1: the file holds no dates"),
    ],
)
def test_a_bad_file_of_dates_names_its_line(write, refusal, text, message):
    write({"days.csv": text})
    assert refusal(holidays_in, "days.csv", YEAR).startswith(f"days.csv:{message}")


def test_holidays_of_a_country_or_a_file(write, refusal):
    write({"days.csv": "2027-05-05,Founding day\n2028-01-01,Too late"})
    assert date(2027, 3, 1) in holidays_in("kr", YEAR)
    assert holidays_in("days.csv", YEAR) == {date(2027, 5, 5): "Founding day"}
    assert "no holidays are known" in refusal(holidays_in, "XX", YEAR)


@pytest.mark.parametrize("text", ["9999-12-31T23:00-05:00", "0001-01-01T00:00+05:00"])
def test_an_offset_that_leads_out_of_the_calendar_is_refused(refusal, text):
    assert "is not a timestamp" in refusal(parse_when, now=text)


@pytest.mark.parametrize("conf", ["[" * 50_000, f'{{"a": {"1" * 5000}}}'], ids=["deep", "long"])
def test_a_conf_that_python_cannot_read_is_refused(refusal, conf):
    assert "nests too deeply, or has too long a number" in refusal(parse_when, conf=conf)
