import json
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from uuid import UUID

import pytest
from pydantic import BaseModel

from pytest_procedural._traces.answers.envelopes import read_answer
from pytest_procedural._traces.answers.parsing import parse_result


class Status(Enum):
    SHIPPED = "shipped"


class Line(BaseModel):
    name: str
    price: Decimal


class Order(BaseModel):
    id: UUID
    status: Status
    note: str | None
    lines: list[Line]
    due: date


@dataclass
class Parcel:
    id: str
    weight: float


@pytest.mark.parametrize("show", [str, repr])
@pytest.mark.parametrize("note", [None, "a b=1", "it's \"x\" y='2'\n", "<Status.A: 'a'>", "é\\"])
def test_a_printed_model_is_the_data_of_its_json(show, note):
    lines = [Line(name="cup", price="1.50")] * 2
    order = Order(id=UUID(int=1), status="shipped", note=note, lines=lines, due=date(2026, 1, 2))
    assert parse_result(show(order)) == json.loads(order.model_dump_json())


@pytest.mark.parametrize(
    ("value", "data"),
    [
        (Parcel("A", -1.5), {"id": "A", "weight": -1.5}),
        ([Parcel("A", 1)], [{"id": "A", "weight": 1}]),
        ({"parcel": Parcel("A", 1)}, {"parcel": {"id": "A", "weight": 1}}),
        ({"at": datetime(2026, 1, 2, 3, 4, tzinfo=UTC)}, {"at": "2026-01-02T03:04:00+00:00"}),
    ],
)
def test_records_and_dates_are_read_wherever_they_stand(value, data):
    assert parse_result(str(value)) == data


@pytest.mark.parametrize(
    "text",
    [
        "status=200 count=3",
        "name='x'",
        "name='x', is_dir=True",
        "a='x' b=1\n",
        "level=info msg='done' n=1",
        "Order(id=open('x'))",
        "Order(id='A') was cancelled",
        "Order(at=datetime.date(2026, 13, 1))",
        "Order(at=datetime.datetime(2026, 1, 1, tzinfo=zoneinfo.ZoneInfo(key='Asia/Tokyo')))",
        "content='Done.' tool_call_id='1'",
    ],
)
def test_other_text_stays_text(text):
    assert parse_result(text) == text


@pytest.mark.parametrize("form", ["id='A' success={}", "Refund(id='A', success={})"])
def test_a_printed_record_can_say_that_the_call_failed(form):
    assert read_answer(form.format(False)).looks_failed
    assert not read_answer(form.format(True)).looks_failed
