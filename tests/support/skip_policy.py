"""With CI set, a test that is skipped for a reason outside this list fails."""

import os
import sys

import pytest

ALLOWED_SKIP_REASONS = {
    "needs a GPU",
    "gradient accumulation on a GPU is not deterministic",
    # These two come only with a ROS distribution: neither PyPI, Debian nor conda-forge has them.
    "needs ros2launch",
    "needs vision_msgs",
}
if sys.version_info >= (3, 14):
    ALLOWED_SKIP_REASONS.add("needs spconv")  # CI runs these tests on Python 3.12


def fail_unexpected_skip(report):
    if report.skipped and os.environ.get("CI"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason not in ALLOWED_SKIP_REASONS:
            report.outcome = "failed"
            report.longrepr = f"skipped for a reason that tests/support/skip_policy.py does not list: {reason}"
    return report


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_unexpected_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_unexpected_skip((yield).get_result())
