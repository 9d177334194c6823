"""The default word list of `sourced`."""

from pytest_procedural._engine.forms.prose import word_list

WORDS = {
    "same": word_list(
        """st = street, ave = avenue, av = avenue, rd = road, dr = drive, blvd = boulevard,
        ln = lane, ct = court, pl = place, sq = square, hwy = highway, pkwy = parkway,
        ter = terrace, cir = circle, ste = suite, apt = apartment, fl = floor, n = north,
        s = south, e = east, w = west"""
    )
}
