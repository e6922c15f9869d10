import { levelOf, personOf, pipelineOf, ROLES } from './observe';

/** Clocks and rounding may put a date this much before the one in the plan. */
const SLACK_MS = 5_000;

/** Everything that was lost, or opened to someone, between two states and is not among `effects`. */
export function beyondPlan(before, after, effects, people, everHeld: Set<string>): string[] {
  const shows = (type, name, test = () => true) =>
    effects.some((each) => each.type === type && each.names.includes(name) && test(each));
  const planeAt = (state, path) => state.planes.find((each) => each.path === path);
  const expires = ({ key }, by, mustErase) =>
    shows('expires', key, ({ at, fate }) => Date.parse(at) <= by + SLACK_MS && (fate === 'erased' || !mustErase));
  const erases = (path) => {
    const plane = planeAt(before, path);
    const isData = ({ part, onDeletion }) => part === 'data' && !onDeletion;
    return (
      shows('erased', path, isData) ||
      (plane && (shows('erased', plane.key, isData) || expires(plane, Date.now(), true)))
    );
  };
  const faults = [];

  for (const [key, marker] of before.objects) {
    const [path, kind, name] = key.split(' ');
    if (after.objects.get(key) === marker || erases(path)) continue;
    if (!shows('erased', name, ({ what }) => what.startsWith(kind))) faults.push(`${key} was erased or overwritten`);
  }
  for (const [id, path] of before.snapshots) {
    const withPlane = shows('erased', planeAt(before, path)?.key ?? path, ({ part }) => part?.endsWith('snapshots'));
    if (!after.snapshots.has(id) && !shows('erased', id) && !withPlane)
      faults.push(`the snapshot ${id} of ${path} was erased`);
  }

  for (const plane of after.planes) {
    const earlier = planeAt(before, plane.path);
    const isTurned = earlier && plane.destroys && !earlier.destroys;
    if (isTurned && !shows('erased', plane.key, ({ onDeletion }) => onDeletion))
      faults.push(`${plane.key} was turned to Destroy`);
    const isNearer = plane.goesAt < (isTurned ? Infinity : (earlier?.goesAt ?? Infinity));
    if (isNearer && !expires(plane, plane.goesAt, plane.destroys)) faults.push(`${plane.key} got an expiry`);
  }

  const gains = (person, name, test = () => true) =>
    shows(
      'access-gained',
      name,
      (each) => (!each.who || (personOf(each.who) ?? pipelineOf(each.who)) === person) && test(each),
    );
  for (const [key, rank] of [...after.roles, ...after.pipelineRoles]) {
    const [person, tenant] = key.split(' ');
    if (rank <= (before.roles.get(key) ?? before.pipelineRoles.get(key) ?? -1)) continue;
    if (!gains(person, tenant, ({ access }) => access === `the role ${ROLES[rank]}`))
      faults.push(`${person} became ${ROLES[rank]} in ${tenant}`);
  }
  // Contents that reach other people, by a move or in a clone. A marker is written once, so it tells where they came from.
  for (const [key, marker] of after.objects) {
    const [path] = key.split(' ');
    const plane = planeAt(after, path);
    // What comes back from retained data or from a snapshot of its own path has reached nobody new, if that stays put.
    if (everHeld.has(`${path} ${marker}`) && before.holders.get(path) === plane?.namespace) continue;
    const sources = [...before.objects].flatMap(
      ([other, each]) => (each === marker && planeAt(before, other.split(' ')[0])) || [],
    );
    if (!plane || sources.length === 0 || sources.some(({ namespace }) => namespace === plane.namespace)) continue;
    for (const person of people) {
      const isNew = sources.every((source) => levelOf(after, person, plane) > levelOf(before, person, source));
      if (isNew && ![plane, ...sources].some((each) => gains(person, each.key)))
        faults.push(`${person} can now read what is in ${plane.key}`);
    }
  }
  return [...new Set(faults)];
}

/** What happened to a frozen control plane between two states. No plan excuses any of it. */
export function despiteFreeze(before, after, mayLift: boolean): string[] {
  const faults = [];
  for (const [path, frozenAt] of before.frozen) {
    if (!after.frozen.has(path)) {
      if (!mayLift) faults.push(`the freeze of ${path} has gone`);
      continue;
    }
    if (!after.planes.some((plane) => plane.path === path)) faults.push(`the control plane at ${path} was deleted`);
    for (const key of new Set([...before.objects.keys(), ...after.objects.keys()]))
      if (key.startsWith(`${path} `) && before.objects.get(key) !== after.objects.get(key))
        faults.push(`${key} was changed`);
    for (const [id, at] of before.snapshots)
      if (at === path && askedBy(id) < frozenAt && !after.snapshots.has(id))
        faults.push(`the snapshot ${id} was erased`);
  }
  return faults;
}

/** A snapshot's id begins with the second in which it was asked for. */
const askedBy = (id: string) => Date.parse(id.replace(/^(....)(..)(..)-(..)(..)(..).*/, '$1-$2-$3T$4:$5:$6Z')) + 1000;

/** The names that each person has had a right to learn. Nobody forgets one. */
export class Knowledge {
  private readonly known = new Map<string, Set<string>>();

  learn(person: string, text: string) {
    const names = this.known.get(person) ?? new Set();
    for (const name of namesIn(text)) names.add(name);
    this.known.set(person, names);
  }

  /** A member knows their tenants, those above them, and all that their control planes' paths and history name. */
  learnFrom(state, parents: Map<string, string>, history: Map<string, string[]>) {
    for (const key of state.roles.keys()) {
      const [person, tenant] = key.split(' ');
      for (let place = tenant; place; place = parents.get(place)) this.learn(person, place);
      this.learn(person, (history.get(tenant) ?? []).join(' '));
    }
  }

  leaksTo(person: string, text: string): string[] {
    return [...new Set(namesIn(text))].filter((name) => !this.known.get(person)?.has(name));
  }
}

/** Every tenant and control plane of the test has a name of this form, which nothing else has. */
const namesIn = (text: string) => text.match(/(?:tn|cp)\d+x/g) ?? [];
