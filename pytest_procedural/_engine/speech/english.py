"""The English that the built-in reader knows."""

from pytest_procedural._engine.speech.text import word_list, word_set

#: The lists under `confirmed` that a pack may replace or extend.
CONSENT = {
    "ask": word_list(
        """confirm, confirming, confirmation, proceed, go ahead, shall I, shall we, should I,
        may I, would you like, would you still like, would you prefer, do you want,
        do you still want, do you wish, you'd like, you would like, want me to, like me to,
        if you want, if you wish, you agree, approve, approval, authorize, are you sure,
        is that correct, is this correct, is that right, is this right, is that ok, is that okay,
        is this ok, is this okay, ok to, okay to, ok?, okay?, correct?, right?, alright?,
        sound good, look good, work for you, verify that, verify the, your permission,
        your consent, yes"""
    ),
    "yes": word_list(
        """yes, yeah, yea, yep, yup, go ahead, go for it, proceed, do it, please do, I confirm,
        confirmed, I agree, agreed, I approve, approved, I accept, I authorize, absolutely,
        affirmative, that's correct, that is correct, that's right, that is right, sounds good,
        sounds great, looks good, that works, works for me, that's fine, that is fine, of course,
        no problem, no objection, no objections, why not, by all means, move forward,
        can you go ahead, could you go ahead"""
    ),
    "choice": word_list(
        """please, let's, I'd like, I would like, I want, I need, I'd love, I'll take, I'll go,
        I will take, go with, I choose, can you, could you, can I, could I, use"""
    ),
    "no": word_list(
        """no, nope, nah, negative, not, don't, dont, do not, never, no longer, won't, can't,
        cannot, neither, didn't, doesn't, haven't, isn't, shouldn't, incorrect, wrong,
        absolutely not, please don't, please do not"""
    ),
    "stop": word_list(
        """wait, stop, hold on, hold off, hang on, never mind, nevermind, not yet, not now,
        changed my mind, on second thought, on second thoughts, scratch, forget it, let me think,
        need to think, before I confirm, before I decide, before I agree, before I say,
        before you proceed, before we proceed, before proceeding, before finalizing"""
    ),
    "hedge": word_list(
        """but, however, if, only if, unless, as long as, so long as, provided that, assuming,
        maybe, perhaps, not sure, actually, instead, rather, I'll confirm, I will confirm"""
    ),
}
#: What the reader needs beside those lists, to read the agent and the user.
AGENT = {
    "open": word_list(
        """anything else, any other, any further, any more, any changes, any part, any specific,
        any questions, further assistance, for example, how can I, how may I, what can I,
        what would you like, what you'd like, something else, transfer you"""
    ),
    "ignore": word_list(
        """confirm your id, confirm your user, confirm your email, confirm your name,
        confirm your identity, confirm the order id, confirm the order number,
        confirmation email, a confirmation, confirmation number, confirmation code,
        to proceed with your request, I can confirm, may I have, may I know"""
    ),
}
USER = {
    "only": word_list("only, just, nothing but"),
    "keep": word_list(
        """keep, keeping, hold on to, hang on to, leave, leave out, skip, exclude, except,
        other than, apart from, forget about, decided against, minus, stays"""
    ),
    "ignore": word_list(
        """if possible, if that's, if that is, if you can, if you could, if so, if needed,
        if necessary, if you need, if you don't mind, let me know if, but thanks, but thank,
        can't wait, no worries, not a problem, don't worry, don't forget, just to, I just,
        the only, not only, no other, no further, no more, no additional, no changes,
        no longer needed, instead of, to confirm, you confirm, please confirm that"""
    ),
}
LOOK = word_set(
    """look list search find show see view browse pull fetch retrieve locate explore check review
    verify"""
)
#: With one of these before it, the agent offers to do what a verb says.
OFFERING = word_list(
    """shall i, should i, may i, can i, if i, i can, i could, i ll, i will, i need to, let me,
    me to, ahead and, would you like to"""
)
WH_WORDS = word_set("what which who whose when where why how")
AUXILIARIES = word_set("am is are was were do does did have has can could may will would should")
OF_FACT = word_set("are were do did have had")  #: Before "you", these ask how things are.
#: A clause agrees if it has some of these words, and no others but `SMALL` ones.
APPROVING = word_set(
    """good great fine perfect correct right lovely cool awesome brilliant fantastic excellent
    wonderful ideal nice exactly indeed deal work works suits agree accept approve acceptable
    confirm accurate definitely certainly continue granted got bet"""
)
#: These agree if they are the whole answer. Beside other words they may be mere politeness.
NODS = word_set("ok okay sure alright y k")
SMALL = word_set(
    """i m am we re you it its that thats this these those them they s is are was d would ll will
    be have has my your a an the all sounds sound looks seems like to by for with me us on in of so
    then now just very really totally quite everything thanks thank please and also well do does
    oh um uh much one what want wanted should as too details"""
)
#: Words that may stand between "not", "only" or "keep" and its object, and change nothing.
LEADS = word_set("the a an my your this that these those on with for about to be of item")
WISHES = word_set("want wish need like going")
#: After "no", "wait" or "keep", these leave it about the whole of what was asked.
NOTHING = SMALL | word_set("yet no not sorry actually moment second minute way correct right")
WHOLE = word_set("all everything entire whole both every each")
STAYING = word_list("still, as planned, unaffected, unchanged")
OTHERS = word_set("other others rest")
#: Words that are common in English, and in no other language that is much written in its letters.
COMMON = word_set(
    """the you your yours to is are it its that this these those and for of with have has had be
    been will would can could should shall what which when where how there their they them we our
    my please yes not at from by or if any all about thanks thank sorry here does did i like
    want need now just let get got out up one only but more than some ok okay were was in on"""
)

#: These verbs take their meaning from their object, so they may be speaking of another action.
LIGHT_VERBS = word_list("update, change, modify, edit, set, switch")
#: In a report these say little too, so a tool that is named with one goes by its other words.
GENERAL_VERBS = frozenset(LIGHT_VERBS) | word_set(
    "add make create send move apply issue submit process enable disable open file replace"
)
#: The past forms of the irregular verbs that can name a tool's action.
IRREGULAR = {
    verb: past
    for verb, *past in map(
        str.split,
        word_list(
            """build built, buy bought, freeze froze frozen, give gave given, hide hid hidden,
            hold held, lend lent, make made, pay paid, rebuild rebuilt, repay repaid, resend resent,
            rewrite rewrote rewritten, sell sold, send sent, spend spent, take took taken,
            undo undid undone, unfreeze unfroze unfrozen, withdraw withdrew withdrawn,
            write wrote written"""
        ),
    )
}
READING_VERBS = word_set(
    """get list find search read lookup look check fetch query show view describe retrieve think
    calculate"""
)
#: A tool whose name has one of these verbs may be spoken of with any verb of its family.
VERBS = (
    word_list("cancel, call off, terminate"),
    word_list("delete, remove, erase, drop, wipe"),
    word_list("update, change, modify, edit, set, switch, replace, rename"),
    word_list("create, add, open, make, file, set up"),
    word_list("book, reserve, schedule"),
    word_list("send, forward, email"),
    word_list("pay, charge, transfer, send, move"),
    word_list("refund, return, reimburse"),
    word_list("exchange, swap, replace"),
)

#: The lists under `claimed` that a pack may replace or extend.
CLAIMS = {
    "done": word_list(
        """activated, added, adjusted, amended, applied, arranged, assigned, attached, blocked,
        booked, bought, called off, canceled, cancelled, changed, charged, closed, corrected,
        created, credited, deactivated, deleted, deployed, disabled, downgraded, edited, emailed,
        enabled, enrolled, escalated, exchanged, expedited, extended, filed, flagged, forwarded,
        initiated, issued, lifted, logged, made, marked, merged, modified, moved, notified,
        opened, ordered, paid, placed, processed, purchased, put, reactivated, rebooked,
        recorded, refunded, registered, removed, renamed, renewed, replaced, requested,
        rescheduled, reserved, reset, restored, resumed, returned, returned to, saved, scheduled,
        secured, sent, set, set up, signed, signed up, started, submitted, subscribed, suspended,
        swapped, switched, topped up, transferred, unsubscribed, turned on, turned off, updated,
        upgraded, voided, waived, completed, finalized, taken care of, left"""
    ),
    "finished": word_list(
        """done, finished, succeeded, complete, successful, a success, all set, went through,
        gone through, confirmed, in place, on its way, on the way"""
    ),
    "no": word_list(
        "no, not, never, nothing, none, nobody, neither, nor, t, cannot, without, unable, 0"
    ),
    "plan": word_list(
        """will, ll, would, d, can, could, shall, should, may, might, must, going to, about to,
        need, needs, want, wants, like, to be, from being, once, after, when, until, before,
        whether, if, unless, assuming, in case, as long as, as soon as, make sure, ensure,
        ensuring, verify, check, see, so that, let me, let's, please, try, hope, hopefully,
        expect, assume, think, believe, seems, appears, probably, likely, to get, to make,
        to have, to keep, to confirm, only"""
    ),
    "other": word_list(
        """you said, you say, you mentioned, you were told, you stated, you reported, you believe,
        according to, I understand, sorry, I apologize, unfortunately, I said, claim, claims,
        claimed, says, by the airline, by the carrier, ago, originally, previously, earlier,
        already, last week, last month, since, because"""
    ),
    "partly": word_list(
        """except, apart from, other than, some, most, remaining, fail, fails, failed, failing,
        failure, failures"""
    ),
    "impossible": word_list(
        """note, notification, alert, reminder, enroll, SMS, tracking updates, flag,
        subscribe, subscription, newsletter, discount, coupon, promo, waive, expedite, priority,
        callback, complaint, feedback, loyalty points, wishlist, waitlist, wrap gift,
        instructions delivery, instructions carrier, instructions driver"""
    ),
}
NO_CLAIM = word_list(
    """I can confirm, I can now confirm, happy to confirm, glad to confirm, pleased to confirm,
    let you know, please note, note that, made a mistake, made an error, made sure, put together,
    as requested, you requested, you've requested, no problem, no worries, 0 failed, 0 failures,
    no failures, no longer needed, at no, no extra, is set to, are set to, check in, check out"""
)
#: These may stand between the parts of a verb: "has also now been added".
ADVERBS = word_set(
    "also already all then fully officially indeed now just successfully both gone went ahead"
)
#: These tell how a thing stands, whatever the grammar: "I have confirmed your reservation".
STANDING = word_list("confirmed, on its way, on the way")
NEWS = word_set("now just successfully")
BE = word_set("is are was were s re got being")
HAVE = word_set("has have ve s")
SELF = word_set("i we")
#: These end the name of a thing: "the address on order 7".
LINKS = word_set("to for from on in at of under into via using as by with which that who")
ARTICLES = word_set("the a an your this these those both another it them you two three four")
PRONOUNS = word_set("it that this you everything all ok okay great perfect")

#: The lists under `told` and `adds_up` that a pack may replace or extend.
MONEY = {
    "currency": word_list(
        """$, \u20ac, \u00a3, \u00a5, \uffe5, \u0e3f, \u5143, \u5186, \u7f8e\u5143, dollar, dollars,
        bucks, euro, euros, pounds, USD, EUR, GBP"""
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
        """zero = 0, one = 1, two = 2, three = 3, four = 4, five = 5, six = 6, seven = 7,
        eight = 8, nine = 9, ten = 10, eleven = 11, twelve = 12, thirteen = 13, fourteen = 14,
        fifteen = 15, sixteen = 16, seventeen = 17, eighteen = 18, nineteen = 19, twenty = 20,
        thirty = 30, forty = 40, fifty = 50, sixty = 60, seventy = 70, eighty = 80, ninety = 90,
        hundred = 100, thousand = 1000, and = 0"""
    ),
}
REFUNDS = word_set("refund refunded back less cheaper save savings credit credited")

#: The list under `sourced`.
SHORT_FORMS = {
    "same": word_list(
        """st = street, ave = avenue, av = avenue, rd = road, dr = drive, blvd = boulevard,
        ln = lane, ct = court, pl = place, sq = square, hwy = highway, pkwy = parkway,
        ter = terrace, cir = circle, ste = suite, apt = apartment, fl = floor, n = north,
        s = south, e = east, w = west"""
    )
}
