"""Turns the hub's rows into the layout that EVA has in git."""

from typing import Any

from benchpin.errors import BadData
from benchpin.families.eva import layout
from benchpin.readers.json_format import read_json
from benchpin.readers.paths import check_file_stems
from benchpin.steps import Context, File, Result, step

_SEED_COLUMNS = (layout.SEED_COLUMN, "initial_scenario_db")
_OBJECT_COLUMNS = (*_SEED_COLUMNS, "user_goal", "user_config", "scenario_context", "ground_truth")


@step("eva-rows", gathers=True)
def eva_rows(files: list[File], context: Context) -> Result:
    records = []
    seeds = []
    for file in files:
        for number, row in enumerate(rows_of(file), 1):
            where = f"{file.origin}, row {number}"
            record = {key: _cell(key, value, where) for key, value in row.items() if value is not None}
            record["id"] = str(record["id"])
            seed_cells = [record.pop(column) for column in _SEED_COLUMNS if column in record]
            if not seed_cells:
                raise BadData(f"the column {layout.SEED_COLUMN!r} is missing", file=where)
            records.append(record)
            seeds.append(File.of(f"{record['id']}.json", seed_cells[0], where))
    check_file_stems((record["id"] for record in records), "id", files[0].origin)
    dataset = File.of(context.domain + layout.DATASET, records, files[0].origin)
    return Result([dataset, *seeds], f"moved the seed DBs of {len(records)} rows into files of their own")


def rows_of(file: File) -> list[dict[str, Any]]:
    """Returns the rows of a dataset, having checked that each has an id."""
    rows: list[Any] = file.value if isinstance(file.value, list) else [None]
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict) or type(row.get("id")) not in (str, int):
            raise BadData("not an object with an id", file=file.origin, place=f"row {number}")
    return rows


def _cell(column: str, value: Any, where: str) -> Any:
    is_json_text = column in _OBJECT_COLUMNS and isinstance(value, str) and value.lstrip().startswith("{")
    return read_json(value.encode(errors="backslashreplace"), f"{where}, {column}") if is_json_text else value
