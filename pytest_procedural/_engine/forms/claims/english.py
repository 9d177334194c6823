"""The default word lists of `claimed`."""

from pytest_procedural._engine.forms.prose import word_list

WORDS = {
    "done": word_list(
        """activated, added, adjusted, amended, applied, arranged, assigned, attached, blocked,
        booked, bumped, called off, canceled, cancelled, changed, charged, closed, committed,
        contacted, corrected, created, credited, deactivated, deleted, deployed, disabled,
        downgraded, edited, emailed, enabled, enrolled, escalated, exchanged, expedited, extended,
        filed, flagged, forwarded, granted, increased, initiated, issued, lifted, logged, made,
        marked, merged, messaged, modified, moved, notified, alerted, opened, opted, paid, placed,
        prioritized, processed, purchased, pushed, put, raised, reactivated, rebooked, recorded,
        reduced, refueled, refuelled, refunded, registered, reimbursed, reinstated, removed,
        renamed, renewed, replaced, requested, rescheduled, reserved, reset, restored, resumed,
        returned, reversed, revoked, saved, scheduled, sent, set, set up, signed, started,
        submitted, subscribed, suspended, swapped, switched, tagged, texted, topped up, transferred,
        turned on, turned off, unlocked, unsubscribed, updated, upgraded, voided, waived, completed,
        finalized, returned to, taken care of, took care of, left, passed on, passed along,
        passed it, passed them, passed that, passed this, passed those, passed your,
        relayed, informed, instructed, reached out, mailed, resent, dispatched, redirected,
        rerouted, secured, asked the, asked our, told the, told our"""
    ),
    "finished": word_list(
        """done, finished, succeeded, consider it done, complete, successful, all set, all done,
        went through, gone through, in place, taken effect, sorted"""
    ),
    "self": word_list("I, we, I have, I've, we have, we've, I did, I was able to, I managed to"),
    "been": word_list("been, you've been"),
    "is": word_list("is, are, was, were, you're, it's, that's, they're, got, are both, were both"),
    "has": word_list("includes, include, included, has, have, shows, comes with"),
    "now": word_list("now, successfully, just"),
    "filler": word_list(
        """also, already, all, then, fully, officially, indeed, gone ahead and, went ahead and,
        therefore, immediately, automatically, still"""
    ),
    "and": word_list("and, but, so, plus, as well as, along with"),
    "the": word_list(
        """the, a, an, your, you, it, them, this, these, those, both, another, one, two, three,
        four, five"""
    ),
    "link": word_list("to, for, from, on, in, at, under, into, onto, via, using, as, by"),
    "with": word_list("with, to include, to add, to reflect"),
    "no": word_list("no, not, never, nothing, none, neither, nor, t, cannot, without, unable, 0"),
    "plan": word_list(
        """will, ll, would, d, can, could, shall, should, may, might, must, going to, about to,
        need to, needs to, want, wants, like, to be, once, after, when, until, before, whether,
        as soon as, make sure, ensure, ensures, ensuring, verify, check, see, so that, let me,
        let's, please, try, hope, hopefully, expect, assume, think, believe, seems, appears,
        probably, likely, to get, to make, to have, to keep, to confirm that"""
    ),
    "if": word_list("if, unless, assuming, suppose, provided that, in case, as long as"),
    "other": word_list(
        """you've, you said, you say, you mentioned, you were told, you stated, you reported,
        you believe, you indicated, according to, I understand, sorry, I apologize, I said,
        I told you, claim, claims, claimed, says, by the airline, by the carrier, ago, originally,
        previously, earlier, last week, last month"""
    ),
    "aside": word_list("since, because, which, that, who, where, what, how, why, although, while"),
    "partly": word_list(
        """except, apart from, other than, some, most, only, remaining, fail, fails, failed,
        failing, failure, failures"""
    ),
    "impossible": word_list(
        """note, notification, notify, alert, reminder, enroll, SMS, tracking updates, flag,
        subscribe, subscription, newsletter, discount, coupon, promo, waive, expedite, priority,
        callback, complaint, feedback, loyalty points, wishlist, waitlist, wrap gift,
        instructions delivery, instructions carrier, instructions driver"""
    ),
    "ignore": word_list(
        """I can confirm, I can now confirm, to confirm that I, happy to confirm, glad to confirm,
        pleased to confirm, I'd like to confirm, let you know, please note, note that,
        made a mistake, made an error, made sure, made progress, already been completed, set out,
        put together, left out, as requested, you requested, you've requested, no problem,
        no worries, 0 failed, 0 failures, no failures, no longer needed, at no, no extra,
        no additional cost, is set to, are set to, is scheduled, are scheduled, is made, are made"""
    ),
}

# The small words of English, which a pack cannot replace.
#: These head a list of deeds, and so say as much as "Done."
DEEDS = word_list("what I did, what I've done, what I have done, what was done, what's been done")
#: After a label, these tell how a record stands, and not what was done: "Insurance: purchased".
STANDING = word_list("booked, purchased, paid, saved, reserved, placed, set, issued, completed")
#: What "has been done" with one of these was done as a service.
FOR_THE_USER = (" to you ", " for you ")
#: These tie a thing to the record that it belongs to: "the address on order 7".
OF = ("on", "of", "for")
