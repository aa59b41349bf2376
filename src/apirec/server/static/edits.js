// The user's corrections to how a description was read.
//
// An edit is [kind, from, to]. With no `from` it adds, and with no `to` it removes. Keeping edits
// rather than their result lets the user go on typing without losing them.

/** The edits, after one more to an item that `applyEdits` gave, or to none. */
export function withEdit(edits, kind, item, to) {
  const from = item?.original ?? "";
  const entry = ([k, f, t]) => k === kind && f === from && (from || t === (item?.text ?? to));
  const place = edits.findIndex(entry);
  const replacement = from === to ? [] : [[kind, from, to]];
  return place < 0 ? [...edits, ...replacement] : edits.toSpliced(place, 1, ...replacement);
}

/** The needs, constraints and APIs of a plan as the user corrected them. */
export function applyEdits(plan, edits) {
  const change = (kind, from) => edits.find(([k, f]) => k === kind && f === from)?.[2];
  const edited = (kind, items) => {
    const kept = items.map((item) => ({
      ...item,
      original: item.text,
      text: change(kind, item.text) ?? item.text,
    }));
    const added = edits.filter(([k, from]) => k === kind && !from);
    return [...kept, ...added.map(([, , text]) => ({ original: "", text }))].filter(({ text }) =>
      text.trim(),
    );
  };
  const constraints = plan.constraints
    .map((each) => ({ ...each, need: each.need && (change("need", each.need) ?? each.need) }))
    .filter(({ need }) => need !== "");
  const apis = (kind, list) => list.filter(({ id }) => change(kind, id) !== "");
  return {
    needs: edited("need", plan.needs),
    constraints: edited("constraint", constraints),
    inUse: apis("use", plan.in_use),
    ruledOut: apis("out", plan.ruled_out),
  };
}
