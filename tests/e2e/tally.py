"""Counts the cases in pytest's JUnit files, and says why some were skipped.

CTest shows a suite as passed however many of its cases it skipped.
"""

import sys
from collections import Counter
from xml.etree import ElementTree


def main(files):
    cases = [case for file in files for case in ElementTree.parse(file).iter("testcase")]
    skipped = [case.find("skipped") for case in cases if case.find("skipped") is not None]
    failed = sum(
        case.find("failure") is not None or case.find("error") is not None for case in cases
    )
    print(f"{len(cases):,} end-to-end cases: {failed:,} failed, {len(skipped):,} skipped")
    for reason, count in Counter(skip.get("message") for skip in skipped).most_common():
        print(f"{count:6,}  {reason}")


if __name__ == "__main__":
    main(sys.argv[1:])
