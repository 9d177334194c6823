"""The default word lists of `confirmed`."""

from pytest_procedural._engine.forms.prose import word_list

WORDS = {
    "ask": word_list(
        """confirm, confirmation, proceed, go ahead, shall I, shall we, should I, may I, can I,
        would you like, would you still like, would you prefer, do you want, do you still want,
        do you wish, do you prefer, you'd like, you would like, you'd prefer, you prefer,
        want me to, like me to, ready for me to, if you want, if you wish, do you agree,
        if you agree, approve, approval, authorize,
        are you sure, is that correct, is this correct, is that right,
        is this right, is that ok, is that okay, is this ok, is this okay, okay with, ok with,
        ok to, okay to, ok?, okay?, correct?, all right?, alright?, sound good, sounds good,
        look good, looks good, look right, looks correct, work for you, works for you, acceptable,
        confirm that you, confirm that these, confirm that this, confirm if you, confirm if this,
        confirm if everything, confirm the details, confirm these, confirm this, confirm you,
        let me know which, say the word, your go-ahead, green light, the nod, reply y,
        how does that sound, what do you say, what do you think, how about, let me know and,
        your permission, your consent, yes"""
    ),
    "open": word_list(
        """anything else, any other, any further, any more, any changes, any part, any specific,
        any questions, further assistance, for example, how can I, how may I, what can I,
        what would you like, what you'd like, something else, other items, transfer you"""
    ),
    "yes": word_list(
        """yes, yeah, yea, yep, yup, go ahead, go for it, proceed, do it, do that, please do,
        I confirm, confirmed, I agree, agreed, I approve, approved, I accept, I authorize,
        absolutely, that's correct, that is correct, that's right, that is right, sounds good,
        sounds great, sounds perfect, looks good, looks correct, that works, that's fine,
        that is fine, I'm okay with, I'm fine with, move forward, works for me, all correct,
        affirmative, all good, looks right, looks great, looks perfect, sounds right,
        go right ahead, get it done, finalize it, submit it, have my confirmation, can you go ahead,
        could you go ahead, can you please go ahead, could you please go ahead, can you proceed,
        could you proceed, can you please proceed, could you please proceed"""
    ),
    "choice": word_list(
        """ok, okay, sure, alright, all right, fine, correct, confirm, perfect, great, of course,
        certainly, definitely, no problem, why not, y, please, let's, I'd like, I would like,
        I want, I'd love, I'll take, I'll go, I will take, I will go, go with, I choose, I prefer,
        I'd prefer, I would prefer, I'm willing, I'm ready, I'm happy, use, option,
        exactly, you may, accurate, wonderful, excellent, no objection, no objections,
        don't see why not, can't see why not, by all means, be my guest, fire away, green light,
        uh-huh, mm-hm, mm-hmm, might as well, no doubt"""
    ),
    "no": word_list(
        """no, nope, nah, not, don't, dont, please do not, never, won't, can't, cannot, neither,
        didn't, doesn't, haven't, isn't, shouldn't"""
    ),
    "stop": word_list(
        """wait, stop, hold on, hold off, hang on, never mind, nevermind, not yet, not now,
        changed my mind, change my mind, on second thought, on second thoughts, scratch that,
        forget it, let me think, need to think, think about it, leave it as, keep it as,
        before I confirm, before I decide, before I agree, before I say"""
    ),
    "hedge": word_list(
        """but, except, if, only if, unless, as long as, so long as, provided that, assuming,
        on condition, maybe, perhaps, not sure, actually, instead, but first, before you proceed,
        before we proceed, before I proceed, before proceeding, before you do, before you go ahead,
        before we go ahead, before confirming, before finalizing, before you finalize,
        question first, need to check, let me check, I'll confirm, I will confirm"""
    ),
    "only": word_list("only, just, and nothing else, and nothing more, nothing but"),
    "keep": word_list(
        """keep, keeping, hold on to, holding on to, hold onto, hang on to, hanging on to,
        hang onto, leave, leaving, leave out, skip, skipping, exclude, excluding, except,
        other than, apart from, forget, forget about, decided against, pass on, stay, stays,
        staying, remains, can wait, holding off, stick with my, scratch the, minus, off the list,
        think about, thinking about, deciding on, decide on, undecided"""
    ),
    "whole": word_list(
        "all, everything, entire, whole, both, every, each, the rest, the lot, full order"
    ),
    "look": word_list(
        """look, take a look, have a look, list, search, do a search, run a search, find, show,
        see, view, browse, pull up, bring up, fetch, retrieve, locate, investigate, explore,
        go through, run through, read out, dig up, tell you, tell me, get a list, get you a list,
        give you a list, send you a list, check, verify, review, look up, confirm whether,
        determine"""
    ),
    "ignore": word_list(
        """confirm your, confirm the order id, confirm the order number, confirmation email,
        a confirmation, confirmation number, confirmation code, to proceed with your request,
        I can confirm, can I have, may I have, if possible, if that's, if that is,
        if it's possible, if you can, if you could, if so, if needed, if necessary, if you need,
        if you don't mind, if you would, if you'd be so, if you please, if it's not too much,
        if it's no trouble, but hurry, but be quick, but quickly,
        let me know if, please let me know, please tell, please explain,
        please check, please show, please confirm that, please confirm if, please confirm the,
        can you confirm, could you confirm, to confirm, I'd like to know, I want to know,
        I'd like to understand, I want to understand, I'd like to mention, I'd like to ask,
        I'd like to clarify, I'd like to point out, I want to ask, I want to mention,
        I want to clarify, make sure, I want to make sure, but I, but it, but that, but this,
        but please, but make sure, but let me know, but thank, but thanks, but also, but just to,
        can't wait, no worries, no longer, not a problem, don't mind, don't worry, just to,
        I just, the only, no other, no further, no more, no additional, no changes, if I can't,
        if I cannot, if you cannot, if it can't, if there's no way, if there's no other,
        unless there's anything, instead of, actually that, I'd like to keep, I want to keep,
        please keep, please give me, please transfer me, check in, check a bag, check bags,
        check one, check two, check three, check an extra, check an additional, please review,
        I see, I can see"""
    ),
}

# The small words of English, by which the phrases above are tied to what they are about.
ARTICLES = frozenset(word_list("the, a, an, my, your, this, that, these, those"))
#: Words that may stand between "not", "only" or "keep" and an object, and change nothing.
LINKS = ARTICLES | frozenset(
    word_list(
        """to, want, wish, need, like, going, be, being, do, you, me, it, them, one, on, for, with,
        about, of, item, now, yet, moment, time, today, please, thanks, though, after, all, as, is,
        alone, out, anymore, either"""
    )
)
#: These stand in for the action after a "not": "don't include the lamp".
STAND_INS = frozenset(word_list("include, including, included, touch, bother, process, send"))
JOINTS = frozenset(word_list("and, or, then"))
BESIDE = word_list(
    "and, also, as well as, along with, together with, plus, in addition to, including"
)
POINTERS = frozenset(
    word_list("this, that, these, those, above, both, everything, discussed, agreed")
)
#: With one of these, a sentence stands for something that was put to the user before.
RECALLS = word_list(
    """described earlier, described above, discussed earlier, discussed above, mentioned earlier,
    mentioned above, listed earlier, listed above, outlined earlier, outlined above, we discussed"""
)
#: Beside the parts that a call touches, these speak of those that it does not.
THE_OTHERS = frozenset(word_list("other, others, rest"))
WITHIN = frozenset(word_list("from, in, on, within, off"))
NO_LONGER = word_list("no longer")
#: Of a call on the whole subject, these say that a part is to stay: "the lamp should still come".
STILL = word_list(
    """still want, still need, still like, should still, will still, would still, can still,
    must still, as planned"""
)
#: Where only some parts are to be acted on, a clause with one of these tells of the others.
UNTOUCHED = frozenset(
    word_list("still, unaffected, unchanged, untouched, remain, remaining, normal")
)
CONDITIONS = frozenset(word_list("if, unless, otherwise, whether, wanted, wish, hoped, hoping"))
LATER = frozenset(word_list("once, after, afterwards, then, when, before, later"))
OFFERING = frozenset(
    word_list(
        """i can, i could, i will, i ll, i d, i would, i need, i must, i have, let me, let s,
        me to, we can, we could, can i, could i, happy to, glad to, if i"""
    )
)
#: With one of these, "no" or "not" says that a detail is not wanted, and takes nothing back.
NEEDLESS = frozenset(word_list("need, needed, necessary, required, have, there, line, second"))

WH_WORDS = frozenset(word_list("what, which, who, whose, when, where, why, how, whether"))
AUXILIARIES = frozenset(
    word_list(
        "am, is, are, was, were, do, does, did, have, has, can, could, may, will, would, should"
    )
)
PERSONS = frozenset(word_list("i, we, you"))
PRONOUNS = PERSONS | frozenset(word_list("it, that, they"))
DETERMINERS = frozenset(word_list("the, a, an, your, any, another"))
#: A clause agrees if it has some of these words, and no others but `GLUE`: "put it through".
APPROVING = frozenset(
    word_list(
        """good, lovely, cool, awesome, brilliant, fantastic, super, splendid, ideal, grand, nice,
        right, indeed, deal, plan, spot, bet, works, suits, happy, ready, agree, accept, approve,
        acceptable, blessing, permission, consent, ya, yah, yas, yess, yeh, ye, k, kk, okey, mhm,
        go, carry, continue, do, make, happen, send, ship, put, push, through, process, start,
        started, submit, apply, save, run, lock, finalize, finalise, complete, ahead,
        guess, suppose, positive"""
    )
)
GLUE = frozenset(
    word_list(
        """i, m, am, we, re, you, it, that, this, them, s, is, d, would, ll, will, be, have, my, a,
        all, sounds, looks, seems, like, to, by, for, with, me, us, on, in, so, then, now, just,
        very, really, totally, quite, get, everything, else, otherwise, thanks, thank"""
    )
)
#: An object may stand between a verb and one of these: "send the lamp back".
PARTICLES = frozenset(word_list("back, off, out, up"))

#: These verbs take their meaning from their object, so they may be speaking of another action.
LIGHT_VERBS = word_list("update, change, modify, edit, set, switch")

#: A tool whose name has one of these verbs may be put to the user with any verb of its family.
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
