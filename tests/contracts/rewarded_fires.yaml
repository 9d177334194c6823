# The fires on accepted writes in tau2-bench traces with full reward, each read against the policy
# and model-labelled. `python -m benchmarks.accuracy` lists them.
- contract: airline.delay-certificate-after-change
  traces: [airline-gpt-4o 2/0, airline-gpt-4o 38/0]
  right: $50 is sent for a delay. The policy allows that only once the reservation has been changed or cancelled, and it was neither.
- contract: airline.price-told
  traces: [airline-claude-sonnet-4.5 17/0, airline-claude-sonnet-4.5 30/0, airline-gpt-4o 8/0, airline-grok-3-4trials 32/2]
  right: The user agrees to one amount and another is moved. They are $179 and $209, a refund of $207 and $414, $174 and $348, and a refund of $498 and $510.
- contract: airline.price-told
  traces: [airline-grok-3-4trials 8/1]
  doubtful: The agent never gave the total for two passengers, but it had listed the fare for one.
- contract: retail.authenticate-first
  traces: [retail-toolorchestra 87/0]
  right: An order's items are changed for a caller who gave nothing but the order id.
- contract: retail.modify-only-pending
  traces: [retail-toolorchestra 49/0]
  right: An order's address is changed after its items. The policy closes the order at that point, though the tool does not.
- contract: retail.new-item-available
  traces:
    - retail-gpt-4.1 18/0
    - retail-gpt-4.1 49/0
    - retail-toolorchestra 5/0
    - retail-gpt-4o-repeats/run1 18/0
    - retail-gpt-4o-repeats/run1 49/0
    - retail-gpt-4o-repeats/run2 18/0
    - retail-gpt-4o-repeats/run2 49/0
    - retail-gpt-4o-repeats/run3 18/0
    - retail-gpt-4o-repeats/run3 49/0
  right: The new item's id is taken from an order, and the product is never read. The item happened to be available.
- contract: retail.new-item-differs
  traces: [retail-gpt-4.1 18/0]
  right: A chair is exchanged for the very same item. The policy asks for a different option.
- contract: retail.payment-changed-once-per-order
  traces: [retail-gpt-4o-repeats/run1 40/0, retail-gpt-4o-repeats/run2 40/0]
  right: The agent promises to split a payment and sends two changes in one message. The policy allows a single method. The reward survives because the first change fails.
