"""The default word lists of `told` and `adds_up`."""

from pytest_procedural._engine.forms.prose import word_list

WORDS = {
    "currency": word_list(
        "$, \u20ac, \u00a3, \u00a5, dollar, dollars, bucks, euro, euros, pounds, USD, EUR, GBP"
    ),
    "each": word_list(
        "each, per, apiece, a head, a person, a passenger, a ticket, a seat, pp, x, times"
    ),
    "several": word_list("all, both, combined, altogether, together, overall, including, in all"),
    "change": word_list(
        """difference, more, extra, additional, less, cheaper, refund, refunded, back, charge,
        charged, pay, owe, due, fee, save, savings"""
    ),
    "rough": word_list(
        """about, around, approximately, roughly, nearly, almost, over, under, above, below, up to,
        at least, at most, more than, less than, within, e g, for example"""
    ),
    "money": word_list(
        """price, amount, total, subtotal, cost, balance, fee, fare, charge, due, difference, paid,
        payment, refund, credit, rate, tax, discount, deposit, tip"""
    ),
    "numbers": word_list(
        """zero = 0, one = 1, two = 2, three = 3, four = 4, five = 5, six = 6, seven = 7, eight = 8,
        nine = 9, ten = 10, eleven = 11, twelve = 12, thirteen = 13, fourteen = 14, fifteen = 15,
        sixteen = 16, seventeen = 17, eighteen = 18, nineteen = 19, twenty = 20, thirty = 30,
        forty = 40, fifty = 50, sixty = 60, seventy = 70, eighty = 80, ninety = 90, hundred = 100,
        thousand = 1000, and = 0"""
    ),
}
