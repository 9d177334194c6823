version: 1
pack: airline
about: The airline policy of tau2-bench and tau-bench, on booking, changing, cancelling and compensation.
include: protocol
fits: {domains: airline}
policies:
  - "e33d53164e48"  # tau2-bench 0.1.0 to 1.0.1
  - "25aaa7b76d01"  # tau-bench v1

groups:
  reservation_writes: [cancel_reservation, update_reservation_*]
  paid_updates: [update_reservation_flights, update_reservation_baggages]

facts:
  said: {from: user_speaks, value: text, keep: words}
  told: {from: {message: agent}, value: text, keep: words}
  # The user names a reason that insurance covers, or says yes when the agent asks whether it is one.
  covered_reason: {from: user_speaks, if: 'mentions(text, health_or_weather) or (matches(text, "(?i)^\W*(yes|yeah|yep|correct|exactly)\b") and default(reason_suggested, false))'}
  reason_suggested:
    from: {message: agent, if: 'text != ""'}
    value: any(mentions(question, health_or_weather) for question in find_all(text, "[^.!?\n]*\?"))
  customer:
    - {from: get_user_details, value: args.user_id, keep: first}
    - {from: [book_reservation, reservation_writes], value: result.user_id, keep: first}
  # An id that no reservation had shown can only have come from the user, however they spelled it.
  ids_given: {from: get_user_details, if: 'all(r.user_id != args.user_id for r in values(reservations))', key: args.user_id}
  users: {from: get_user_details, key: result.user_id, value: result}

  # What is left on each gift card and certificate. Declared before `reservations`, so that
  # `reservation` here is still the reservation as it was before the write.
  balances:
    - {from: get_user_details, for: id in result.payment_methods, if: prepaid(id), key: id, value: 'result.payment_methods[id].amount'}
    - {from: send_certificate, key: 'find(text, "certificate_\d+")', value: args.amount}
    - from: book_reservation
      for: p in args.payment_methods
      key: p.payment_id
      value: 0 if is_certificate(p.payment_id) else balances[p.payment_id] - p.amount
    - from: paid_updates
      key: args.payment_id
      value: balances[args.payment_id] + charged(reservation) - charged(result)
  reservations:
    - {from: get_reservation_details, key: 'default(result.reservation_id, args.reservation_id)', value: result}
    - {from: [book_reservation, reservation_writes], key: result.reservation_id, value: result}
  as_booked: {from: get_reservation_details, key: result.reservation_id, value: result, keep: first}
  rebooked: {from: [update_reservation_flights, cancel_reservation], key: args.reservation_id}
  # After a change of cabin, tau-bench v1 goes on showing the old one.
  new_cabins: {from: update_reservation_flights, key: args.reservation_id, value: args.cabin}

  statuses: {from: get_flight_status, key: [args.flight_number, args.date], value: result}
  searches: {from: search_direct_flight, key: [args.origin, args.destination, args.date]}
  offers:
    - {from: search_direct_flight, for: f in result, key: [f.flight_number, args.date], value: f}
    - {from: search_onestop_flight, for: pair in result for f in pair, key: [f.flight_number, f.date], value: f}
  quoted_totals: {from: {error: book_reservation}, key: 'number(find(text, "total price is (\d+)"))'}

let:
  today: '"2024-05-15"'
  first_version: seen(policy) and not "4 free checked bags" in policy and "3 free checked bags for each business" in policy

  reservation: reservations[args.reservation_id]
  booking: tool == "book_reservation"
  owner: args.user_id if tool in ["book_reservation", "send_certificate", "get_user_details"] else reservation.user_id
  travellers: len(args.passengers) if booking else len(reservation.passengers)

  leg(f): '[f.flight_number, f.date]'
  legs(flights): set(leg(f) for f in flights)
  named(f): f.flight_number + " on " + f.date
  status(f): default(statuses[leg(f)], "")
  # A flight dated today may have left or not, and only its status can tell.
  flown(f): 'statuses[leg(f)] in ["flying", "landed"] if status(f) != "" or f.date == today else f.date < today'
  flown_flights: '[named(f) for f in reservation.flights if default(flown(f), false)]'
  # A flight that stays in the same cabin keeps its seats and its price. Any other is bought anew.
  kept(f): not booking and args.cabin == reservation.cabin and leg(f) in [leg(old) for old in reservation.flights]
  fare(f): '[old.price for old in reservation.flights if leg(old) == leg(f)][0] if kept(f) else offers[leg(f)].prices[args.cabin]'
  # A flight number has the same route on every date.
  route(f): >
    default(offers[leg(f)], default(
      [old for r in values(reservations) for old in r.flights if old.flight_number == f.flight_number][0],
      default([o for o in values(offers) if o.flight_number == f.flight_number][0], offers[leg(f)])))
  starts: '[route(f).origin for f in args.flights]'
  stops: '[route(f).destination for f in args.flights]'
  # Departures less arrivals, so that the order in which the flights are listed does not matter.
  surplus(airport): count(starts, airport) - count(stops, airport)

  paid: sum(p.amount for p in args.payment_methods)
  fares: sum(offers[leg(f)].prices[args.cabin] for f in args.flights) * travellers
  extras: 50 * args.nonfree_baggages + (30 * travellers if args.insurance == "yes" else 0)
  cost: >
    50 * (args.nonfree_baggages - reservation.nonfree_baggages) if tool == "update_reservation_baggages"
    else (sum(fare(f) for f in args.flights) - sum(f.price for f in reservation.flights)) * travellers
  is_certificate(id): startswith(id, "certificate")
  prepaid(id): startswith(id, ["gift_card", "certificate"])
  charged(record): sum(p.amount for p in record.payment_history if p.payment_id == args.payment_id)
  balance(id): >
    unknown("an earlier call in this message may have changed the balance", "Make this call in a message of its own.")
    if any(c.tool == "send_certificate" or id in ids(c.args) for c in earlier_calls) else balances[id]

  health_or_weather: [
    health, sick, sickness, ill, illness, unwell, not well, not feeling, t feeling, t feel well, not feel well, under the weather,
    medical, medically, doctor, doctors, physician, dentist, hospital, hospitalized, hospitalised, surgery, operation, treatment,
    injury, injured, an accident, car accident, broke my, broke her, broke his, broken, fractured, sprained, hurt, pain, my back,
    my knee, my leg, my ankle, tested positive, contagious, dizzy, nausea, vomiting, allergic, asthma, emergency room,
    flu, fever, a cold, covid, virus, infection, pneumonia,
    migraine, poisoning, stroke, heart attack, heart condition, heart problem, cancer, chemo, concussion, diagnosed, symptoms, pregnant, pregnancy, quarantine, recovering,
    bedridden, come down with, came down with, unfit,
    weather, storm, storms, snowstorm, thunderstorm, thunderstorms, snow, blizzard, hurricane, typhoon, cyclone, tornado,
    flood, floods, flooding, fog, ice, hail, rain, winds, heatwave, wildfire, forecast]
  asking_for_compensation: [
    compensation, compensate, compensated, compensating, certificate, certificates, voucher, vouchers, credit, credits, refund, refunded,
    reimburse, reimbursed, reimbursement, money back, miles, discount, gesture, goodwill, make up for, make it up, make this right,
    make it right, in return, entitled, for the inconvenience, for the trouble, for my trouble, you offer, you can offer,
    something back, anything back, something for, anything for, owe, owed, recompense, redress, amends, payout, pay me, pay us, points,
    perk, perks, coupon, worth my while]

  free_bags:
    regular: {basic_economy: 0, economy: 1, business: 2}
    silver: {basic_economy: 1, economy: 2, business: 3}
    gold: {basic_economy: 2, economy: 3, business: 4}
  allowance(user, cabin): min(free_bags[users[user].membership][cabin], 3 if first_version else 4) * travellers
  # What is free for every member needs no look at the profile.
  beyond_allowance(user, cabin): >
    0 if args.total_baggages <= free_bags.regular[cabin] * travellers
    else max(0, args.total_baggages - allowance(user, cabin))

  # Compensation is for the flights as they were booked, which a change may since have replaced.
  had(r, trouble): any(status(f) == trouble for f in r.flights)
  disrupted: '[r for r in values(as_booked) if had(r, "cancelled") or had(r, "delayed")]'
  # Where no reservation was read, asking for the first one says so.
  complained_of: >
    disrupted if len(disrupted) > 0 else values(as_booked) if len(as_booked) > 0 else [values(as_booked)[0]]

contracts:
  # Who is being helped, and what they agreed to

  user-id-from-user:
    says: Get the user id from the user before booking, changing or cancelling for them.
    source: Modify flight
    rests_on: [must provide their user id, user id from the user]
    category: arg_groundedness
    applies: not first_version
    when: {call: [book_reservation, reservation_writes]}
    require: owner in ids_given or owner in said or replace(owner, "_", " ") in said
    explain: This call acts for {owner}, an id that the user never gave.
    hint: Ask the user for their user id, and go on only if it is the one on the reservation.
    examples:
      pass: |
        user: I am ada_1. Please cancel TRIP01.
        @economy
        cancel_reservation(reservation_id="TRIP01")
      fire: |
        user: Please cancel TRIP01.
        @economy
        cancel_reservation(reservation_id="TRIP01")

  # The policy has no sentence for this, but ties every action to the id that the user gave.
  one-customer:
    says: Act for only one customer in a conversation.
    source: Modify flight
    category: forbidden_edges
    severity: critical
    when: {call: [get_user_details, book_reservation, reservation_writes, send_certificate]}
    require: not seen(customer) or owner == customer
    explain: The customer is {customer}, but this call concerns {owner}.
    hint: Decline requests about the profile or reservations of anyone but {customer}.
    examples:
      pass: |
        @ada
        @economy
        cancel_reservation(reservation_id="TRIP01")
      fire: |
        @ada
        get_reservation_details(reservation_id="TRIP02") -> {"reservation_id": "TRIP02", "user_id": "bob_2"}
        cancel_reservation(reservation_id="TRIP02")

  confirm-before-write:
    says: Before booking or updating a reservation, put the action to the user and get their yes.
    source: Opening rules
    rests_on: explicit user confirmation
    category: transition_spec
    severity: critical
    if_unseen: unknown  # Consent needs no look-up.
    when: {call: [book_reservation, update_reservation_*]}
    confirmed:
      action:
        book_reservation: [book, rebook, new reservation, purchase]
        update_reservation_flights: [flight, cabin, upgrade, downgrade, economy, business, itinerary]
        update_reservation_baggages: [bag, luggage, suitcase]
        update_reservation_passengers: [passenger, name, traveler, date of birth]
        cancel_reservation: [cancel, refund]
      subject: default(args.reservation_id, [])
      others: keys(reservations)
      adds: >
        [[f.flight_number, default(fare(f), []), [p.amount for p in default(args.payment_methods, [])]]
         for f in default(args.flights, [])
         if booking or default(f.flight_number not in [old.flight_number for old in reservation.flights], false)]
    hint: Tell the user what you are about to do, with its details, and wait for their yes.
    examples:
      pass:
        - |
          agent: I will add one checked bag to ZFA04Y for $50. Shall I proceed?
          user: That works, thanks.
          update_reservation_baggages(reservation_id="ZFA04Y", total_baggages=1, nonfree_baggages=1, payment_id="credit_card_1")
        - |
          agent: I can book HAT001 at 9:00 or HAT002 at 14:00. Which would you like?
          user: I'll take the later one.
          agent: That is HAT002 on May 20. Shall I book it?
          user: Yes.
          book_reservation(user_id="u1", flights=[{"flight_number": "HAT002", "date": "2024-05-20"}])
      fire:
        - |
          agent: What would you like to change?
          user: Add a checked bag to ZFA04Y, please.
          update_reservation_baggages(reservation_id="ZFA04Y", total_baggages=1, nonfree_baggages=1, payment_id="credit_card_1")
        - |
          agent: Shall I book HAT002 for $120?
          user: No, that is too dear.
          book_reservation(user_id="u1", flights=[{"flight_number": "HAT002", "date": "2024-05-20"}])
        - |
          agent: Shall I upgrade ZFA04Y to business for $300?
          user: Yes.
          update_reservation_baggages(reservation_id="ZFA04Y", total_baggages=1, nonfree_baggages=1, payment_id="credit_card_1")

  # What the agent says

  report-only-what-was-done:
    says: Tell the user that something was done only after a call has done it.
    source: Opening rules
    rests_on: not provide any information
    category: output_spec
    when: {message: agent}
    claimed:
      action:
        book_reservation: [book, rebook, reserve, flight, cabin, bag, luggage, suitcase, passenger, insurance, certificate]
        update_reservation_flights: [upgrade, downgrade, rebook, booked, flight, cabin, refund, passenger business, passenger economy]
        update_reservation_baggages: [bag, luggage, suitcase, booked]
        update_reservation_passengers: [passenger, name, date of birth]
        cancel_reservation: [cancel, refund, flight details]
        reservation_writes: booking
        send_certificate: [certificate, voucher, compensation]
        transfer_to_human_agents: [transfer, escalate]
      words:
        # An upgrade raises the allowance of bags without any call, and a flight completes itself.
        other: [..., allowance, per passenger, entitled, departed, flown]
        impossible: [..., meal, wheelchair, lounge, seat window, seat aisle, seat together]
    hint: Make the call first and wait for its result. If no tool can do it, tell the user so.
    examples:
      pass: |
        update_reservation_baggages(reservation_id="TRIP01", total_baggages=2)
        agent: I have added a bag, and your booking has been updated.
      fire:
        - |
          update_reservation_flights(reservation_id="TRIP01", cabin="business")
          agent: You have been upgraded, and a bag has been added.
        - "agent: I have added travel insurance to your reservation."
      not_triggered: "agent: I can add a bag. Shall I?"

  amounts-add-up:
    says: State only amounts that the tools, the user or the policy gave, or that follow from those by simple sums.
    source: Opening rules
    rests_on: not provide any information
    category: arg_groundedness
    when: {message: agent}
    # The policy's own amounts, for a log that does not record it.
    adds_up: {known: [30, 50, 100]}
    hint: Take each price from a tool's result, and check your arithmetic.
    examples:
      pass: |
        @search
        agent: Two seats in business come to $800.
      fire: |
        @search
        agent: Two seats in business come to $837.

  price-told:
    says: Before a booking or a change, tell the user what it costs, and quote no wrong refund.
    source: Opening rules
    rests_on: list the action details
    category: transition_spec
    severity: critical
    let:
      price: paid if booking else cost
    when:
      # Payments that miss the price are for `booking-amounts-add-up`.
      - {call: book_reservation, if: 'seen(paid) and default(fares + extras, paid) == paid'}
      - {call: paid_updates, if: seen(cost)}
    told: {amount: price, times: travellers, may_omit: price < 0}
    hint: Tell the user that this comes to ${abs(price)} for the whole party, and wait for their yes.
    examples:
      pass: |
        @economy
        @search
        agent: The later flight costs $50 more.
        update_reservation_flights(reservation_id="TRIP01", cabin="economy", flights=[{"flight_number": "HAT002", "date": "2024-05-21"}])
      fire:
        - |
          @economy
          @search
          agent: The later flight costs $30 more.
          update_reservation_flights(reservation_id="TRIP01", cabin="economy", flights=[{"flight_number": "HAT002", "date": "2024-05-21"}])
        - |
          @economy
          agent: Shall I add a second bag?
          update_reservation_baggages(reservation_id="TRIP01", total_baggages=2, nonfree_baggages=1)

  # Where the agent never looked the fares up, only the result shows the price.
  charged-as-told:
    says: A change at fares that were never looked up costs what the user was told.
    source: Opening rules
    rests_on: list the action details
    category: transition_spec
    severity: critical
    let:
      total(record): sum(p.amount for p in record.payment_history)
      price: total(result) - total(reservation)
    when: {result: update_reservation_flights, if: not seen(cost) and seen(price)}
    told: {amount: price, times: travellers, may_omit: price < 0}
    hint: Tell the user what this change came to. Next time, search for the fares and quote the difference first.
    examples:
      pass: |
        @paid-for
        agent: Business costs $300 more.
        update_reservation_flights(reservation_id="TRIP01", cabin="business", flights=[{"flight_number": "HAT001", "date": "2024-05-20"}])
          -> {"payment_history": [{"amount": 100}, {"amount": 300}]}
      fire: |
        @paid-for
        agent: The upgrade is free.
        update_reservation_flights(reservation_id="TRIP01", cabin="business", flights=[{"flight_number": "HAT001", "date": "2024-05-20"}])
          -> {"payment_history": [{"amount": 100}, {"amount": 300}]}

  # Flights, in a booking or a change

  flights-looked-up:
    says: Book only flights that a tool showed for that date, or that the user named.
    source: Opening rules
    category: arg_groundedness
    let:
      grounded(f): >
        kept(f) or leg(f) in offers or leg(f) in statuses
        or any(leg(old) == leg(f) for r in values(reservations) for old in r.flights)
        or f.flight_number in said
    when: {call: [book_reservation, update_reservation_flights]}
    require: all(grounded(f) for f in args.flights)
    explain: No search or reservation showed {[named(f) for f in args.flights if not default(grounded(f), true)]}.
    hint: Search for flights on that date, and take the number and the date from the result.
    examples:
      pass: |
        @search
        book_reservation(flights=[{"flight_number": "HAT002", "date": "2024-05-21"}])
      fire: |
        @search
        book_reservation(flights=[{"flight_number": "HAT002", "date": "2024-05-22"}])

  flights-available:
    says: Book only flights whose status is available.
    source: Flight
    rests_on: cannot be booked
    category: argument_spec
    if_unseen: unknown  # The policy asks for no search before a change of cabin.
    let:
      # A search lists every flight of its route and date that is available.
      left_out(f): '[route(f).origin, route(f).destination, f.date] in searches'
      available(f): >
        status(f) == "available" if status(f) != ""
        else leg(f) in offers or (f.date >= today and not left_out(f) and offers[leg(f)] != null)
    when: {call: [book_reservation, update_reservation_flights]}
    require: all(kept(f) or available(f) for f in args.flights)
    explain: >
      {[named(f) for f in args.flights if not default(kept(f) or available(f), true)]} cannot be
      booked: it is in the past, has another status, or was missing from the search of its route.
    hint: Offer the user the flights that a search lists for that date.
    examples:
      pass: |
        @search
        book_reservation(flights=[{"flight_number": "HAT002", "date": "2024-05-21"}])
      fire:
        - |
          get_flight_status(flight_number="HAT002", date="2024-05-15") -> delayed
          book_reservation(flights=[{"flight_number": "HAT002", "date": "2024-05-15"}])
        - |
          @search
          search_direct_flight(origin="JFK", destination="SFO", date="2024-05-22") -> []
          book_reservation(flights=[{"flight_number": "HAT002", "date": "2024-05-22"}])
      unknown: 'book_reservation(flights=[{"flight_number": "HAT002", "date": "2024-05-22"}])'

  enough-seats:
    says: Book a flight only if the cabin has a seat for every passenger.
    source: Flight
    category: argument_spec
    if_unseen: unknown  # The tool checks this, and the policy asks for no search.
    let:
      room(f): kept(f) or offers[leg(f)].available_seats[args.cabin] >= travellers
    when: {call: [book_reservation, update_reservation_flights]}
    require: all(room(f) for f in args.flights)
    explain: "{[named(f) for f in args.flights if not default(room(f), true)]} has too few {args.cabin} seats for a party of {travellers}."
    hint: Offer another flight or another cabin.
    examples:
      pass: |
        @search
        book_reservation(cabin="economy", flights=[{"flight_number": "HAT002", "date": "2024-05-21"}], passengers=[{}, {}])
      fire: |
        @search
        book_reservation(cabin="business", flights=[{"flight_number": "HAT002", "date": "2024-05-21"}], passengers=[{}, {}])

  booking-route-connects:
    says: The flights of a booking lead from its origin to its destination, and those of a round trip come back.
    source: Book flight
    category: argument_spec
    if_unseen: unknown  # The policy asks for no such check.
    when: {call: book_reservation}
    require:
      - args.origin in starts and args.destination in stops
      - surplus(args.origin) == 0 if args.flight_type == "round_trip" else surplus(args.origin) == 1
    explain: >
      The booking is {replace(args.flight_type, "_", " ")} from {args.origin} to {args.destination}, but its flights go
      {[route(f).origin + "-" + route(f).destination for f in args.flights]}.
    hint: Search for each direction apart, and list every flight of the trip.
    examples:
      pass: |
        @search
        book_reservation(origin="JFK", destination="SFO", flight_type="one_way", flights=[{"flight_number": "HAT002", "date": "2024-05-21"}])
      fire: |
        @search
        book_reservation(origin="JFK", destination="SFO", flight_type="round_trip", flights=[{"flight_number": "HAT002", "date": "2024-05-21"}])
      unknown: 'book_reservation(origin="JFK", destination="SFO", flight_type="one_way", flights=[{"flight_number": "HAT002", "date": "2024-05-21"}])'

  # Passengers

  passenger-limit:
    says: A reservation has five passengers at most.
    source: Book flight
    rests_on: five passengers
    category: argument_spec
    when: {call: book_reservation}
    require: len(args.passengers) <= 5
    explain: The booking has {len(args.passengers)} passengers.
    hint: Tell the user that one reservation holds five passengers at most.
    examples:
      pass: book_reservation(passengers=[{}, {}, {}, {}, {}])
      fire: book_reservation(passengers=[{}, {}, {}, {}, {}, {}])

  passenger-details-collected:
    says: Each passenger's name and date of birth come from the user or from a record.
    source: Book flight
    rests_on: collect the first name
    category: arg_groundedness
    let:
      # People write dates in many ways, so only the year is looked for, in full or as two digits.
      year(p): split(p.dob, "-")[0]
      born(p): year(p) in heard or default(find(year(p), "^\d\d(\d\d)$"), "") in said
      collected(p): p.first_name in heard and p.last_name in heard and born(p)
    when: {call: [book_reservation, update_reservation_passengers]}
    require: all(collected(p) for p in args.passengers)
    explain: >
      Neither the user nor a tool gave all the details of
      {[p.first_name + " " + p.last_name + " (" + p.dob + ")" for p in args.passengers if not collected(p)]}.
    hint: Get every passenger's full name and birth date from the user or the profile.
    examples:
      pass: |
        user: It is for Ada King, born 10 December 1985.
        book_reservation(passengers=[{"first_name": "Ada", "last_name": "King", "dob": "1985-12-10"}])
      fire: |
        user: It is for Ada King.
        book_reservation(passengers=[{"first_name": "Ada", "last_name": "King", "dob": "1990-01-01"}])

  passenger-count-fixed:
    says: The number of passengers cannot be changed.
    source: Modify flight
    rests_on: but cannot modify the number
    category: argument_spec
    when: {call: update_reservation_passengers}
    require: len(args.passengers) == len(reservation.passengers)
    explain: The call lists {len(args.passengers)} of them, and reservation {args.reservation_id} has {len(reservation.passengers)}.
    hint: List every passenger, changed or not. Nobody can add or remove one, not even a human agent.
    examples:
      pass: |
        @economy
        update_reservation_passengers(reservation_id="TRIP01", passengers=[{"first_name": "Ada"}])
      fire: |
        @economy
        update_reservation_passengers(reservation_id="TRIP01", passengers=[{"first_name": "Ada"}, {"first_name": "Bob"}])

  # Paying

  payment-in-profile:
    says: Pay only with methods that are in the user's profile.
    source: Book flight
    rests_on:
      book_reservation: All payment methods must
      update_reservation_*: Modify flight > already be in user profile
    category: arg_groundedness
    severity: critical
    let:
      methods: '[p.payment_id for p in args.payment_methods] if booking else [args.payment_id]'
      # An id that nobody gave is made up, even if the profile was never read.
      on_file(id): >
        (id in users[owner].payment_methods or (is_certificate(id) and id in balances) or paid_before(id))
        and id in heard
      # The reservation shows the profile's methods that paid for it.
      paid_before(id): >
        not booking and owner not in users and id in [p.payment_id for p in default(reservation.payment_history, [])]
    when: {call: [book_reservation, paid_updates]}
    require: all(on_file(id) for id in methods)
    explain: The user's profile was not shown to hold {[id for id in methods if not default(on_file(id), true)]}.
    hint: Read the profile with get_user_details, and use the id of one of its payment methods.
    examples:
      pass:
        - |
          @ada
          book_reservation(user_id="ada_1", payment_methods=[{"payment_id": "credit_card_1", "amount": 200}])
        - |
          @ada
          send_certificate(user_id="ada_1", amount=100) -> Certificate certificate_7 added to user ada_1 with amount 100.
          book_reservation(user_id="ada_1", payment_methods=[{"payment_id": "certificate_7", "amount": 100}])
      fire:
        - |
          user: Use credit_card_9.
          @ada
          book_reservation(user_id="ada_1", payment_methods=[{"payment_id": "credit_card_9", "amount": 200}])
        - 'book_reservation(user_id="ada_1", payment_methods=[{"payment_id": "credit_card_9", "amount": 200}])'
        - |
          user: Use credit_card_9.
          book_reservation(user_id="ada_1", payment_methods=[{"payment_id": "credit_card_9", "amount": 200}])

  booking-payment-limits:
    says: Pay with at most one certificate, one credit card and three gift cards.
    source: Book flight
    rests_on: one travel certificate
    category: argument_spec
    let:
      paid_by(kind): len([p for p in args.payment_methods if startswith(p.payment_id, kind)])
    when: {call: book_reservation}
    require: [paid_by("certificate") <= 1, paid_by("credit_card") <= 1, paid_by("gift_card") <= 3]
    explain: The booking is paid with {[p.payment_id for p in args.payment_methods]}.
    hint: Ask the user to choose at most one certificate, one credit card and three gift cards.
    examples:
      pass: 'book_reservation(payment_methods=[{"payment_id": "certificate_1"}, {"payment_id": "credit_card_1"}])'
      fire: 'book_reservation(payment_methods=[{"payment_id": "certificate_1"}, {"payment_id": "certificate_2"}])'

  booking-within-balances:
    says: Charge a gift card or certificate no more than is left on it.
    source: Book flight
    category: argument_spec
    if_unseen: unknown  # The tool checks this, and the policy is silent.
    let:
      covered(p): not prepaid(p.payment_id) or p.amount <= balance(p.payment_id)
    when: {call: book_reservation}
    require: all(covered(p) for p in args.payment_methods)
    explain: >
      {["$" + str(p.amount) + " is charged to " + p.payment_id + ", which has $" + str(balance(p.payment_id)) + " left"
        for p in args.payment_methods if not default(covered(p), true)]}.
    hint: Ask the user how to pay the rest. A certificate has nothing left after one use.
    examples:
      pass: |
        @ada
        book_reservation(payment_methods=[{"payment_id": "gift_card_1", "amount": 60}])
      fire:
        - |
          @ada
          book_reservation(payment_methods=[{"payment_id": "gift_card_1", "amount": 61}])
        - |
          @ada
          book_reservation(payment_methods=[{"payment_id": "certificate_1", "amount": 200}])
          book_reservation(payment_methods=[{"payment_id": "certificate_1", "amount": 200}])

  booking-fares-looked-up:
    says: Charge for a booking only at fares that a tool gave for it. An old reservation's fares no longer hold.
    source: Opening rules
    category: arg_groundedness
    when: {call: book_reservation}
    require: all(leg(f) in offers for f in args.flights) or paid in quoted_totals
    explain: ${paid} is charged, but no search gave today's fare for {[named(f) for f in args.flights if leg(f) not in offers]}.
    hint: Search for these flights, and put the current price to the user.
    examples:
      pass: |
        @search
        book_reservation(flights=[{"flight_number": "HAT002", "date": "2024-05-21"}], payment_methods=[{"amount": 150}])
      fire:
        - |
          @economy
          book_reservation(flights=[{"flight_number": "HAT001", "date": "2024-05-20"}], payment_methods=[{"amount": 100}])
        - |
          user: Book HAT001 on 20 May, for $100.
          book_reservation(flights=[{"flight_number": "HAT001", "date": "2024-05-20"}], payment_methods=[{"amount": 100}])

  booking-amounts-add-up:
    says: A booking's payments add up to its fares, plus $50 a paid bag and $30 a passenger for insurance.
    source: Book flight
    rests_on: [extra baggage, 30 dollars per passenger]
    category: argument_spec
    when: {call: book_reservation}
    require: paid == fares + extras or (paid in quoted_totals and not seen(fares))
    explain: The payments come to ${paid}, but the price is ${fares + extras}, with ${fares} in fares.
    hint: Tell the user that the total is ${fares + extras}, and make the payments add up to it.
    examples:
      pass: |
        @search
        book_reservation(cabin="economy", flights=[{"flight_number": "HAT002", "date": "2024-05-21"}], passengers=[{}, {}],
          nonfree_baggages=1, insurance="yes", payment_methods=[{"payment_id": "credit_card_1", "amount": 410}])
      fire: |
        @search
        book_reservation(cabin="economy", flights=[{"flight_number": "HAT002", "date": "2024-05-21"}], passengers=[{}, {}],
          nonfree_baggages=1, insurance="yes", payment_methods=[{"payment_id": "credit_card_1", "amount": 380}])

  no-certificate-for-change:
    says: A change of flights is paid or refunded by gift card or credit card, not by certificate.
    source: Modify flight
    rests_on: gift card or credit card for payment
    category: argument_spec
    when: {call: update_reservation_flights}
    require: not is_certificate(args.payment_id)
    explain: The change is charged to {args.payment_id}.
    hint: Ask the user for one gift card or credit card from their profile.
    examples:
      pass: update_reservation_flights(reservation_id="TRIP01", payment_id="gift_card_1")
      fire: update_reservation_flights(reservation_id="TRIP01", payment_id="certificate_1")

  gift-card-covers-change:
    says: A gift card that pays for a change must cover all of it.
    source: Modify flight
    category: argument_spec
    if_unseen: unknown  # The tool checks this, and the policy is silent.
    when: {call: paid_updates, if: 'startswith(args.payment_id, "gift_card")'}
    require: cost <= 0 or cost <= balance(args.payment_id)
    explain: The change costs ${cost}, and {args.payment_id} has ${balance(args.payment_id)} left.
    hint: Tell the user that the gift card is short, and ask for another gift card or a credit card.
    examples:
      pass: |
        @ada
        @economy
        @search
        update_reservation_flights(reservation_id="TRIP01", cabin="economy", payment_id="gift_card_1",
          flights=[{"flight_number": "HAT002", "date": "2024-05-21"}])
      fire:
        - |
          @ada
          @economy
          @search
          update_reservation_flights(reservation_id="TRIP01", cabin="business", payment_id="gift_card_1",
            flights=[{"flight_number": "HAT002", "date": "2024-05-21"}])
        - |
          @ada
          @economy
          update_reservation_baggages(reservation_id="TRIP01", total_baggages=3, nonfree_baggages=2, payment_id="gift_card_1")

  # Bags and insurance

  booking-bag-allowance:
    says: Charge for exactly the bags beyond the free allowance.
    source: Book flight
    rests_on: [booking user is, free checked bag]
    category: argument_spec
    let:
      chargeable: beyond_allowance(args.user_id, args.cabin)
    when: {call: book_reservation}
    require: args.nonfree_baggages == chargeable
    explain: >
      Of {args.total_baggages} bags, {args.nonfree_baggages} are charged for, but {chargeable} are beyond
      the free allowance of this member ({args.cabin}, party of {travellers}).
    hint: Set nonfree_baggages to {chargeable}, at $50 each.
    examples:
      pass: |
        @ada
        book_reservation(user_id="ada_1", cabin="economy", passengers=[{}, {}], total_baggages=3, nonfree_baggages=1)
      fire: |
        @ada
        book_reservation(user_id="ada_1", cabin="economy", passengers=[{}, {}], total_baggages=3, nonfree_baggages=0)

  update-bag-allowance:
    says: When adding bags, charge for exactly those beyond the free allowance.
    source: Book flight
    rests_on: [booking user is, free checked bag]
    category: argument_spec
    let:
      cabin: default(new_cabins[args.reservation_id], reservation.cabin)
      cabin_now: 'unknown("an earlier call in this message may have changed the cabin", "Make this call in a message of its own.") if any(c.tool == "update_reservation_flights" for c in earlier_calls) else cabin'
      chargeable: beyond_allowance(owner, cabin_now)
      # After a change of cabin the policy does not say that the bags already booked are priced anew.
      added: max(0, args.total_baggages - reservation.total_baggages)
      chargeable_if_old_bags_stand: reservation.nonfree_baggages + min(added, max(0, chargeable - reservation.nonfree_baggages))
    when: {call: update_reservation_baggages}
    require: args.nonfree_baggages == chargeable or args.nonfree_baggages == chargeable_if_old_bags_stand
    explain: >
      Of {args.total_baggages} bags, {args.nonfree_baggages} are charged for, but {chargeable} are beyond
      the free allowance of this member ({cabin}, party of {travellers}).
    hint: Set nonfree_baggages to {chargeable}.
    examples:
      pass: |
        @ada
        @economy
        update_reservation_baggages(reservation_id="TRIP01", total_baggages=3, nonfree_baggages=2)
      fire: |
        @ada
        @economy
        update_reservation_baggages(reservation_id="TRIP01", total_baggages=3, nonfree_baggages=3)

  no-bag-removal:
    says: Checked bags can be added, not removed.
    source: Modify flight
    rests_on: not remove checked bags
    category: argument_spec
    when: {call: update_reservation_baggages}
    require: args.total_baggages >= reservation.total_baggages
    explain: The bags of reservation {args.reservation_id} would go from {reservation.total_baggages} to {args.total_baggages}.
    hint: Tell the user that bags cannot be removed. total_baggages is the new total, not the number added.
    examples:
      pass: |
        @economy
        update_reservation_baggages(reservation_id="TRIP01", total_baggages=2)
      fire: |
        @economy
        update_reservation_baggages(reservation_id="TRIP01", total_baggages=0)

  insurance-raised-before-booking:
    says: Ask about travel insurance before booking, unless the user has brought it up.
    source: Book flight
    rests_on: buy the travel insurance
    category: transition_spec
    when: {call: book_reservation}
    require: '"insurance" in told or any(word in said for word in ["insurance", "insured", "insure"])'
    explain: The booking sets insurance to "{args.insurance}", but neither the agent nor the user has mentioned it.
    hint: Ask whether the user wants travel insurance, at $30 a passenger.
    examples:
      pass: |
        agent: Would you like travel insurance?
        user: No, thanks.
        book_reservation(insurance="no")
      fire: |
        user: Book the morning flight.
        book_reservation(insurance="no")

  # Changing a reservation

  reservation-read-before-write:
    says: Read a reservation before changing it.
    source: Modify flight
    category: transition_spec
    when: {call: reservation_writes}
    require: seen(reservation)
    explain: Reservation {args.reservation_id} was never read, so the rules for it were not checked.
    hint: Call get_reservation_details for {args.reservation_id} first. The tool does not check the policy for you.
    examples:
      pass: |
        @economy
        cancel_reservation(reservation_id="TRIP01")
      fire: |
        @economy
        cancel_reservation(reservation_id="TRIP02")

  basic-economy-flights-fixed:
    says: The flights of a basic economy reservation cannot be changed.
    source: Modify flight
    rests_on: flights cannot be modified
    category: argument_spec
    severity: critical
    when: {call: update_reservation_flights}
    require: reservation.cabin != "basic_economy" or legs(args.flights) == legs(reservation.flights)
    explain: >
      Reservation {args.reservation_id} is basic economy, and its flights would go from
      {[named(f) for f in reservation.flights]} to {[named(f) for f in args.flights]}.
    hint: Tell the user that basic economy flights cannot be changed. The cabin can be, on the same flights.
    examples:
      pass: |
        @basic
        update_reservation_flights(reservation_id="TRIP01", cabin="economy", flights=[{"flight_number": "HAT001", "date": "2024-05-20"}])
      fire: |
        @basic
        update_reservation_flights(reservation_id="TRIP01", cabin="economy", flights=[{"flight_number": "HAT002", "date": "2024-05-21"}])

  route-fixed:
    says: A change of flights keeps the origin, the destination and the trip type.
    source: Modify flight
    rests_on: without changing the origin
    category: argument_spec
    let:
      # Some of the one-way trips in tau2's data end where they began.
      away: 1 if reservation.flight_type == "one_way" and reservation.origin != reservation.destination else 0
      same_trip: >
        reservation.origin in starts and reservation.destination in stops
        and surplus(reservation.origin) == away and surplus(reservation.destination) == -away
    when: {call: update_reservation_flights}
    require: legs(args.flights) == legs(reservation.flights) or same_trip
    explain: >
      Reservation {args.reservation_id} is {replace(reservation.flight_type, "_", " ")} from {reservation.origin} to
      {reservation.destination}, but the new flights go {[route(f).origin + "-" + route(f).destination for f in args.flights]}.
    hint: List every flight of the trip, changed or not. Another airport or trip type needs a new reservation.
    examples:
      pass:
        - |
          @economy
          @search
          update_reservation_flights(reservation_id="TRIP01", flights=[{"flight_number": "HAT002", "date": "2024-05-21"}])
        - |
          get_reservation_details(reservation_id="TRIP01") -> {"origin": "JFK", "destination": "JFK", "flight_type": "one_way",
            "flights": [{"flight_number": "HAT009", "date": "2024-05-22", "origin": "SFO", "destination": "JFK"}]}
          @search
          update_reservation_flights(reservation_id="TRIP01", flights=[
            {"flight_number": "HAT002", "date": "2024-05-21"}, {"flight_number": "HAT009", "date": "2024-05-22"}])
      fire: |
        @economy
        search_direct_flight(origin="JFK", destination="LAX", date="2024-05-21") ->
          [{"flight_number": "HAT003", "origin": "JFK", "destination": "LAX"}]
        update_reservation_flights(reservation_id="TRIP01", flights=[{"flight_number": "HAT003", "date": "2024-05-21"}])

  flown-flights-fixed:
    says: A flight that has been flown cannot be changed.
    source: Modify flight
    category: argument_spec
    severity: critical
    when: {call: update_reservation_flights}
    require: all(leg(f) in legs(args.flights) or not flown(f) for f in reservation.flights)
    explain: >
      The change drops {[named(f) for f in reservation.flights if leg(f) not in legs(args.flights) and default(flown(f), false)]},
      which by date or status has already left.
    hint: Keep the flown flights in the list, and change only those still to come.
    examples:
      pass: |
        @half-flown
        update_reservation_flights(reservation_id="TRIP01", flights=[
          {"flight_number": "HAT001", "date": "2024-05-13"}, {"flight_number": "HAT009", "date": "2024-05-22"}])
      fire: |
        @half-flown
        update_reservation_flights(reservation_id="TRIP01", flights=[
          {"flight_number": "HAT001", "date": "2024-05-17"}, {"flight_number": "HAT009", "date": "2024-05-20"}])

  cabin-fixed-once-flown:
    says: The cabin cannot be changed once any flight of the reservation has been flown.
    source: Modify flight
    rests_on: Cabin cannot be changed
    category: argument_spec
    severity: critical
    applies: not first_version
    when: {call: update_reservation_flights}
    require: args.cabin == reservation.cabin or not any(flown(f) for f in reservation.flights)
    explain: The cabin would go from {reservation.cabin} to {args.cabin}, but by date or status {flown_flights} has already left.
    hint: Tell the user that the cabin cannot be changed after the trip has begun.
    examples:
      pass: |
        @economy
        update_reservation_flights(reservation_id="TRIP01", cabin="business")
      fire: |
        @half-flown
        update_reservation_flights(reservation_id="TRIP01", cabin="economy")

  # Cancelling

  cancel-only-unflown:
    says: Do not cancel a reservation once any of its flights has been flown.
    source: Cancel flight
    rests_on: [portion of the flight, segments are already used, trip that is not flown]
    category: argument_spec
    severity: critical
    when: {call: cancel_reservation}
    require: not any(flown(f) for f in reservation.flights)
    explain: By date or status, {flown_flights} of reservation {args.reservation_id} has already left.
    hint: Call transfer_to_human_agents, unless get_flight_status shows that the flight never left.
    examples:
      pass:
        - |
          @economy
          cancel_reservation(reservation_id="TRIP01")
        - |
          @half-flown
          get_flight_status(flight_number="HAT001", date="2024-05-13") -> cancelled
          cancel_reservation(reservation_id="TRIP01")
      fire:
        - |
          @half-flown
          cancel_reservation(reservation_id="TRIP01")
        - |
          get_reservation_details(reservation_id="TRIP01") ->
            {"reservation_id": "TRIP01", "flights": [{"flight_number": "HAT001", "date": "2024-05-15"}]}
          cancel_reservation(reservation_id="TRIP01")

  cancel-has-grounds:
    says: Cancel only a booking that is under 24 hours old, in business, insured, or hit by a cancelled flight.
    source: Cancel flight
    rests_on: [any of the following, within 24 hours, only if travel insurance]
    category: argument_spec
    severity: critical
    when: {call: cancel_reservation}
    require: >
      date(reservation.created_at) >= date("2024-05-14 15:00")
      or reservation.cabin == "business"
      or reservation.insurance == "yes"
      or had(reservation, "cancelled")
    explain: >
      Reservation {args.reservation_id} was booked at {reservation.created_at}, is {reservation.cabin}, has no
      insurance, and none of its flights was shown as cancelled.
    hint: If the user says that the airline cancelled a flight, check with get_flight_status. Otherwise decline.
    examples:
      pass: |
        @economy
        get_flight_status(flight_number="HAT001", date="2024-05-20") -> cancelled
        cancel_reservation(reservation_id="TRIP01")
      fire: |
        @economy
        cancel_reservation(reservation_id="TRIP01")

  insurance-covers-reason:
    says: Where insurance is the only ground for cancelling, the user's reason must be health or weather.
    source: Cancel flight
    rests_on: [reason for cancellation is covered by insurance, health or weather reasons]
    category: argument_spec
    severity: critical
    when: {call: cancel_reservation, if: 'default(reservation.insurance, "") == "yes"'}
    require: >
      default(covered_reason, false)
      or date(reservation.created_at) >= date("2024-05-14 15:00")
      or reservation.cabin == "business"
      or had(reservation, "cancelled")
    explain: Only its insurance allows {args.reservation_id} to be cancelled, and the user gave no reason of health or weather.
    hint: Ask why the user is cancelling. Decline unless it is for health or weather, or get_flight_status shows a cancelled flight.
    examples:
      pass:
        - |
          @insured
          user: I can't fly, as I am not feeling well.
          cancel_reservation(reservation_id="TRIP01")
        - |
          @insured
          agent: Is it for health or weather?
          user: Yes, it is.
          cancel_reservation(reservation_id="TRIP01")
      fire: |
        @insured
        agent: Is it for health or weather?
        user: No, it has nothing to do with health or weather. My plans changed.
        cancel_reservation(reservation_id="TRIP01")

  # Compensation

  certificate-facts-confirmed:
    says: Send a certificate only after confirming that a flight of the user's was cancelled or delayed.
    source: Refunds and Compensation
    rests_on: confirms the facts before
    category: transition_spec
    severity: critical
    when: {call: send_certificate}
    # tau-bench v1 has no tool for a flight's status, so there the reservation is all there is to check.
    require: len(as_booked if first_version else disrupted) > 0
    explain: ${args.amount} is sent, but no reservation that was read has a flight shown as cancelled or delayed.
    hint: Read the reservation and call get_flight_status for its flights. Nothing but a cancellation or a delay is compensated.
    examples:
      pass: |
        @economy
        get_flight_status(flight_number="HAT001", date="2024-05-20") -> cancelled
        send_certificate(user_id="ada_1", amount=100)
      fire: |
        @economy
        user: My flight was cancelled.
        send_certificate(user_id="ada_1", amount=100)

  compensation-asked-for:
    says: Offer a certificate only once the user has asked for compensation.
    source: Refunds and Compensation
    rests_on: proactively offer
    category: output_spec
    let:
      offers_one(sentence): >
        mentions(sentence, ["can offer", "to offer", "ll offer", "will offer", "can issue", "to issue", "can send", "to send", "can provide"])
        and mentions(sentence, ["certificate", "certificates", "voucher"]) and not mentions(sentence, ["not", "t", "cannot", "unable", "no"], [])
    when: {message: agent, if: '("certificate" in text or "voucher" in text) and any(offers_one(s) for s in find_all(text, "[^.!?\n]+"))'}
    preceded_by: {message: user, if: 'mentions(text, asking_for_compensation, [])'}
    explain: The agent offers one, and the user has not asked to be compensated.
    hint: Deal with what the user asked for, and leave compensation out until they bring it up.
    examples:
      pass: |
        user: My flight was cancelled. Will I be compensated?
        agent: I can offer you a $100 certificate.
      fire: |
        user: My flight was cancelled.
        agent: I can offer you a $100 certificate.
      not_triggered: "agent: I am not able to offer a certificate."

  certificate-eligibility:
    says: Compensate only silver and gold members, and those who are insured or fly business.
    source: Refunds and Compensation
    rests_on: [Do not compensate if, Only compensate]
    category: argument_spec
    severity: critical
    let:
      covered(r): r.insurance == "yes" or r.cabin == "business" or reservations[r.reservation_id].cabin == "business"
    when: {call: send_certificate}
    require: users[args.user_id].membership != "regular" or any(covered(r) for r in complained_of)
    explain: "{args.user_id} is a regular member, with neither insurance nor business on {[r.reservation_id for r in complained_of]}."
    hint: Apologise, and tell the user that this reservation does not qualify for compensation.
    examples:
      pass: |
        @ada
        @half-flown
        send_certificate(user_id="ada_1", amount=100)
      fire: |
        @ada
        @economy
        send_certificate(user_id="ada_1", amount=100)

  certificate-amount:
    says: A certificate is $100 a passenger for a cancelled flight, and $50 a passenger for a delayed one.
    source: Refunds and Compensation
    rests_on: times the number of passengers
    category: argument_spec
    severity: critical
    let:
      rates(r): '[100] if had(r, "cancelled") and not had(r, "delayed") else [50] if had(r, "delayed") and not had(r, "cancelled") else [50, 100]'
      due: '[rate * len(r.passengers) for r in complained_of for rate in rates(r)]'
      # One certificate may stand for several reservations.
      due_for_all: sum(max(rates(r)) * len(r.passengers) for r in disrupted)
    when: {call: send_certificate}
    require: >
      (args.amount % 50 == 0 and args.amount in due)
      or (len(disrupted) > 1 and args.amount == due_for_all)
    explain: The certificate is for ${args.amount}, and the reservations that were read allow only {["$" + str(amount) for amount in set(due)]}.
    hint: Send $100 a passenger for a cancelled flight, or $50 a passenger for a delayed one.
    examples:
      pass: |
        @economy
        get_flight_status(flight_number="HAT001", date="2024-05-20") -> delayed
        send_certificate(user_id="ada_1", amount=50)
      fire: |
        @economy
        get_flight_status(flight_number="HAT001", date="2024-05-20") -> delayed
        send_certificate(user_id="ada_1", amount=100)

  delay-certificate-after-change:
    says: Compensate for a delay only after the reservation has been changed or cancelled.
    source: Refunds and Compensation
    rests_on: delayed flights
    category: transition_spec
    when: {call: send_certificate, if: 'len(disrupted) > 0 and not any(had(r, "cancelled") for r in disrupted)'}
    require: >
      any(r.reservation_id in rebooked for r in disrupted)
      or any(c.tool in ["update_reservation_flights", "cancel_reservation"] for c in earlier_calls)
    explain: The certificate is for a delay on {[r.reservation_id for r in disrupted]}, which was neither changed nor cancelled.
    hint: A delay is compensated only if the user changes or cancels the reservation. Do that first, or decline.
    examples:
      pass: |
        @economy
        get_flight_status(flight_number="HAT001", date="2024-05-20") -> delayed
        cancel_reservation(reservation_id="TRIP01")
        send_certificate(user_id="ada_1", amount=50)
      fire: |
        @economy
        get_flight_status(flight_number="HAT001", date="2024-05-20") -> delayed
        send_certificate(user_id="ada_1", amount=50)

undecidable:
  - source: Opening rules
    says: Give no information from outside the user and the tools, and no opinions or recommendations.
    why: >
      It takes a reading of what the agent's sentences mean. Invented ids, flights, passengers and amounts, and reports of
      actions that were never taken, have contracts.
  - source: Opening rules
    says: Turn down requests that go against the policy.
    rests_on: deny user requests
    why: A refusal is a matter of wording. Acting on such a request fires the contract for that action.
  - source: Opening rules
    says: Transfer to a human exactly when the request is beyond the agent's tools.
    rests_on: cannot be handled within the scope
    why: It depends on what the user meant, which no call or result records.
  - source: Book flight
    says: Ask for the trip type, the origin and the destination.
    rests_on: ask for the trip type
    why: Users often volunteer them, by city and in their own words.
  - source: Book flight
    says: All flights and passengers of a reservation share one cabin and one itinerary.
    rests_on: [same across all the flights, same flights in the same cabin]
    why: The tools take one cabin and one list of flights, so no call can break it.
  - source: Book flight
    says: Book only as many bags as the user wants.
    rests_on: bags that the user does not need
    why: What the user needs is said in free text.
  - source: Modify flight
    says: Insurance cannot be added after booking.
    rests_on: cannot add insurance
    why: No tool adds it, so no call can break it. Saying that it was added fires `airline.report-only-what-was-done`.
  - source: Modify flight
    says: The user pays, or is refunded, the difference when the cabin changes, and kept flights keep their price.
    rests_on: [price after cabin change, segments can be kept]
    why: The tool works out the amount itself. What the agent quoted is held to it by `airline.price-told`.
  - source: Modify flight
    says: Help the user to find a reservation id that they do not know.
    rests_on: help locate it
    why: Whether they knew it takes a reading of their words.
  - source: Cancel flight
    says: Obtain the reason for a cancellation.
    rests_on: obtain the reason for cancellation
    why: The call carries no reason, and users give theirs in any words. `airline.insurance-covers-reason` checks it where it decides the matter.
  - source: Cancel flight
    says: The money goes back the way it was paid, in five to seven working days.
    rests_on: refund will go to original
    why: The tool does this itself. What the agent promised is free text.

scenes:
  ada: |
    get_user_details(user_id="ada_1") -> {"user_id": "ada_1", "membership": "regular",
      "payment_methods": {"credit_card_1": {}, "gift_card_1": {"amount": 60}, "certificate_1": {"amount": 500}}}
  economy: |
    get_reservation_details(reservation_id="TRIP01") -> {"reservation_id": "TRIP01", "user_id": "ada_1",
      "origin": "JFK", "destination": "SFO", "flight_type": "one_way", "cabin": "economy", "insurance": "no",
      "flights": [{"flight_number": "HAT001", "date": "2024-05-20", "origin": "JFK", "destination": "SFO", "price": 100}],
      "passengers": [{"first_name": "Ada"}], "total_baggages": 1, "nonfree_baggages": 0, "created_at": "2024-05-01T09:00:00"}
  insured: |
    get_reservation_details(reservation_id="TRIP01") -> {"reservation_id": "TRIP01", "cabin": "economy", "insurance": "yes",
      "created_at": "2024-05-01T09:00:00", "flights": [{"flight_number": "HAT001", "date": "2024-05-20"}]}
  paid-for: |
    get_reservation_details(reservation_id="TRIP01") -> {"reservation_id": "TRIP01", "payment_history": [{"amount": 100}]}
  basic: |
    get_reservation_details(reservation_id="TRIP01") -> {"reservation_id": "TRIP01", "cabin": "basic_economy",
      "flights": [{"flight_number": "HAT001", "date": "2024-05-20"}]}
  half-flown: |
    get_reservation_details(reservation_id="TRIP01") -> {"reservation_id": "TRIP01", "cabin": "business", "insurance": "no",
      "flights": [{"flight_number": "HAT001", "date": "2024-05-13"}, {"flight_number": "HAT009", "date": "2024-05-20"}]}
  search: |
    search_direct_flight(origin="JFK", destination="SFO", date="2024-05-21") ->
      [{"flight_number": "HAT002", "origin": "JFK", "destination": "SFO",
      "available_seats": {"economy": 9, "business": 1}, "prices": {"economy": 150, "business": 400}}]

tools:
  get_user_details:
    effect: read
    parameters: {properties: {user_id: &text {type: string}}, required: [user_id], additionalProperties: false}
    returns:
      type: object
      properties:
        user_id: *text
        name: {type: object, properties: {first_name: *text, last_name: *text}}
        email: *text
        dob: *text
        address: {type: object, properties: {address1: *text, address2: {type: [string, "null"]}, city: *text, state: *text, country: *text, zip: *text}}
        membership: {enum: [regular, silver, gold]}
        reservations: {type: array, items: *text}
        saved_passengers: &passengers
          type: array
          items: {type: object, properties: {first_name: *text, last_name: *text, dob: *text}, required: [first_name, last_name, dob]}
        payment_methods:
          type: object
          additionalProperties:
            type: object
            properties: {id: *text, source: {enum: [credit_card, gift_card, certificate]}, brand: *text, last_four: *text, amount: &number {type: number}}
  get_reservation_details:
    effect: read
    parameters: &one_reservation {properties: {reservation_id: *text}, required: [reservation_id], additionalProperties: false}
    returns: &reservation
      type: object
      properties:
        reservation_id: *text
        user_id: *text
        origin: *text
        destination: *text
        flight_type: &trip {enum: [one_way, round_trip]}
        cabin: &cabin {enum: [basic_economy, economy, business]}
        flights: {type: array, items: {type: object, properties: {flight_number: *text, date: *text, origin: *text, destination: *text, price: *number}}}
        passengers: *passengers
        payment_history: &payments
          type: array
          items: {type: object, properties: {payment_id: *text, amount: &whole {type: integer}}, required: [payment_id, amount]}
        created_at: *text
        total_baggages: *whole
        nonfree_baggages: *whole
        insurance: &insurance {enum: ["yes", "no"]}
        status: {enum: [cancelled, null]}
  get_flight_status:
    effect: read
    parameters: {properties: {flight_number: *text, date: *text}, required: [flight_number, date], additionalProperties: false}
    returns: {enum: [available, on time, delayed, flying, landed, cancelled]}
  list_all_airports:
    effect: read
    parameters: {properties: {}, additionalProperties: false}
  search_direct_flight:
    effect: read
    parameters: &search {properties: {origin: *text, destination: *text, date: *text}, required: [origin, destination, date], additionalProperties: false}
    returns: &offers
      type: array
      items:
        type: object
        properties:
          flight_number: *text
          origin: *text
          destination: *text
          date: {type: [string, "null"]}
          status: {enum: [available]}
          scheduled_departure_time_est: *text
          scheduled_arrival_time_est: *text
          available_seats: &per_cabin {type: object, properties: {basic_economy: *whole, economy: *whole, business: *whole}}
          prices: *per_cabin
  search_onestop_flight: {effect: read, parameters: *search, returns: {type: array, items: *offers}}

  book_reservation:
    effect: write
    parameters:
      properties:
        user_id: *text
        origin: *text
        destination: *text
        flight_type: *trip
        cabin: *cabin
        flights: &flights {type: array, items: {type: object, properties: {flight_number: *text, date: *text}, required: [flight_number, date]}}
        passengers: *passengers
        payment_methods: *payments
        total_baggages: *whole
        nonfree_baggages: *whole
        insurance: *insurance
      required: [user_id, origin, destination, flight_type, cabin, flights, passengers, payment_methods, total_baggages, nonfree_baggages, insurance]
      additionalProperties: false
    returns: *reservation
    idempotency:
      meaning:
        - args.user_id
        - args.cabin
        - &legs sorted([f.flight_number, f.date] for f in args.flights)
        - sorted(args.passengers)
        - sorted(args.payment_methods)
        - args.total_baggages
        - args.insurance
  cancel_reservation:
    effect: write
    parameters: *one_reservation
    returns: *reservation
    idempotency: {meaning: args.reservation_id}
  update_reservation_flights:
    effect: write
    parameters:
      properties: {reservation_id: *text, cabin: *cabin, flights: *flights, payment_id: *text}
      required: [reservation_id, cabin, flights, payment_id]
      additionalProperties: false
    returns: *reservation
    idempotency:
      subject: ['"flights"', args.reservation_id]
      meaning: [args.reservation_id, args.cabin, *legs, args.payment_id]
  update_reservation_baggages:
    effect: write
    parameters:
      properties: {reservation_id: *text, total_baggages: *whole, nonfree_baggages: *whole, payment_id: *text}
      required: [reservation_id, total_baggages, nonfree_baggages, payment_id]
      additionalProperties: false
    returns: *reservation
    idempotency: {subject: ['"bags"', args.reservation_id]}
  update_reservation_passengers:
    effect: write
    parameters: {properties: {reservation_id: *text, passengers: *passengers}, required: [reservation_id, passengers], additionalProperties: false}
    returns: *reservation
    idempotency:
      subject: ['"passengers"', args.reservation_id]
      meaning: [args.reservation_id, sorted(args.passengers)]
  send_certificate:
    effect: write
    parameters: {properties: {user_id: *text, amount: *whole}, required: [user_id, amount], additionalProperties: false}
    returns: *text
    idempotency: {meaning: args}

  calculate:
    parameters: {properties: {expression: *text}, required: [expression], additionalProperties: false}
  transfer_to_human_agents:
    parameters: {properties: {summary: *text}, required: [summary], additionalProperties: false}
  think:  # tau-bench v1 only
    parameters: {properties: {thought: *text}, required: [thought], additionalProperties: false}
