from device.outage import Outage


def test_retries_back_off_to_a_minute_and_start_afresh_after_a_recovery():
    outage = Outage("It")
    delays = [outage.failed("Gone.") for _ in range(20)]
    assert (delays[1], delays[-1]) == (2 * delays[0], 60)
    outage.over()
    assert outage.failed("Gone.") == delays[0]
