"""The forms about order: `preceded_by`, `never_after`, `next`, `eventually` and `formula`."""
