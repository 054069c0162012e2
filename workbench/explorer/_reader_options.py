"""The arguments of ``read_events``, as options of ``workbench mine`` and of the explorer."""

from workbench.explorer._methods import Option

UNITS = {"seconds": "s", "milliseconds": "ms", "microseconds": "us", "nanoseconds": "ns"}
UNITS |= {"minutes": "min", "hours": "h", "days": "D"}
UNITS |= {"spreadsheet dates": "excel", "spreadsheet dates from 1904": "excel1904"}
DATE_ORDERS = {"day first (03/04 is 3 April)": True, "month first (03/04 is 4 March)": False}
DECIMAL_MARKS = {"point (1.5)": ".", "comma (1,5)": ","}
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|"}
DATE_FORMATS = ["%y-%m-%d %H:%M:%S", "%d.%m.%y %H:%M:%S", "%y%m%d %H%M%S", "%Y%m%d%H%M%S", "%Y%m%d"]

COLUMN_OPTIONS = {
    "time": Option(
        str, "The column of times. Repeat a column option to join columns.", None, "Time"
    ),
    "event": Option(str, "The column of events or sensors.", None, "Event"),
    "value": Option(str, "The column of states or readings; false for none.", None, "Value"),
    "end": Option(str, "The column of end times; false for none.", None, "End"),
    "case": Option(str, "The column of cases; false for none.", None, "Case"),
    "label": Option(str, "The column of activity labels; false for none.", None, "Label"),
    "case_start": Option(str, "The column of case starts; false for none.", None, "Case start"),
    "case_end": Option(str, "The column of case ends; false for none.", None, "Case end"),
}
READER_OPTIONS = COLUMN_OPTIONS | {
    "format": Option(str, "The file's format, such as table, readings or boris.", None, "Format"),
    "tz": Option(str, "A time zone, such as Europe/Berlin.", None, "Time zone"),
    "unit": Option(str, "The unit of numeric times: ms, s, min...", None, "Time unit", UNITS),
    "dayfirst": Option(bool, "true if 03/04/2024 is in April.", None, "Date order", DATE_ORDERS),
    "date_format": Option(str, "A strptime format, such as %d.%m.%y.", None, "Date format"),
    "decimal": Option(str, "The decimal mark.", None, "Decimal mark", DECIMAL_MARKS),
    "repeated": Option(
        str,
        "first or second: the occurrence of a repeated DST hour.",
        None,
        "Repeated hour",
        {"first": "first", "second": "second"},
    ),
    "sep": Option(str, r"The separator; \t for a tab.", None, "Separator", SEPARATORS),
    "sheet": Option(str, "A workbook's sheet.", None, "Sheet"),
    "step": Option(str, "The time between rows of readings that have no times.", None, "Row step"),
}
