import { compareText, refOf, type Ref } from '../kube/object';
import { Listeners } from '../listeners';
import { FINDING_CODES, type FindingCode } from '../problems/catalogue';
import { hostPathOf, keysOfHostPath, type HostPath } from '../routing/host-path';
import { compareRoutingRows, routeGroupId, routingRowOf, type RoutingRow } from '../routing/row';
import { SortedMultimap } from '../sorted-multimap';
import { DirtySet, planeKey, type AuditKey } from './dirty-set';
import { examine, examineStrays, type AuditInputs } from './examine';
import type { Finding } from './finding';
import { isInTransit } from './in-transit';
import { pathFindings, registrationLeaks, type Leak } from './leaks';
import { addonFindings } from './rules/addons';
import { orphanFindings, retainedFindings } from './rules/leftovers';
import { platformFindings, webhookFindings } from './rules/platform';

interface Entry {
  findings: Finding[];
  leaks?: Leak[];
  hostPaths?: HostPath[];
  group?: string;
  row?: RoutingRow;
}

/**
 * A fleet's findings and routing, kept current by looking again only at what each change could affect. An edit costs
 * about 0.6 ms at 10,000 control planes and 0.8 ms at 100,000, or more where thousands of them share one path.
 */
export class Audit {
  readonly routingRows = new SortedMultimap(compareRoutingRows);
  /** Called when a leak begins, and when it ends. */
  readonly leakChanges = new Listeners<[leak: Leak, stands: boolean]>();
  /** By path, the keys whose entries hold a leak of it. */
  private readonly leaking = new SortedMultimap<AuditKey>(compareText);
  private readonly findings = new SortedMultimap(compareFindings);
  private readonly entries = new Map<AuditKey, Entry>();
  private readonly deadlines = new Map<AuditKey, number>();
  private nextDeadline = Infinity;
  private readonly dirty: DirtySet;

  constructor(
    readonly inputs: AuditInputs,
    /** Called when a control plane's findings or routing have changed, or with no argument when the fleet's leftovers have. */
    private readonly onChange?: (controlPlane: Ref | undefined) => void,
  ) {
    this.dirty = new DirtySet(inputs);
    this.dirty.addEverything();
  }

  /** For a change that no store announces, such as one to the settings. */
  invalidate(): void {
    this.dirty.addEverything();
  }

  /** Looks at no more than `limit` keys, so that a caller can share its thread. Returns how many it looked at. */
  work(now: number, limit = Infinity): number {
    if (now >= this.nextDeadline) this.wake(now);
    for (let done = 0; done < limit; done++) {
      const key = this.dirty.take();
      if (!key) return done;
      this.record(key, this.assess(key, now));
    }
    return limit;
  }

  findingsOf(controlPlane: Ref): Finding[] {
    const { findings = [] } = this.entries.get(planeKey(controlPlane)) ?? {};
    return findings.filter((finding) => !isInTransit(finding, this.inputs.network));
  }

  leakingPaths(): string[] {
    return this.leaking.keys();
  }

  leaksAt(path: string): Leak[] {
    const leaks = this.leaking.sorted(path).flatMap((key) => this.entries.get(key)?.leaks ?? []);
    return leaks.filter((leak) => leak.path === path);
  }

  /** Every finding, under its code. The platform's depend on the clock, so they are worked out at each call. */
  findingsByCode(now: number): [FindingCode, readonly Finding[]][] {
    const ofPlatform = [
      ...platformFindings(this.inputs.network, now),
      ...addonFindings(this.inputs.network.fleet),
      ...webhookFindings(this.inputs.unguardedMembers()),
    ];
    return FINDING_CODES.map((code) => {
      const first = ofPlatform.filter((finding) => finding.code === code);
      return [code, first.length > 0 ? [...first, ...this.findings.sorted(code)] : this.findings.sorted(code)];
    });
  }

  private wake(now: number): void {
    this.nextDeadline = Infinity;
    for (const [key, dueAt] of this.deadlines) {
      if (dueAt <= now) this.dirty.add(key);
      else this.nextDeadline = Math.min(this.nextDeadline, dueAt);
    }
  }

  private assess(key: AuditKey, now: number): Entry {
    const { network } = this.inputs;
    const name = nameIn(key);
    if (key.startsWith('namespace:')) return { findings: orphanFindings(name, network.fleet) };
    if (key.startsWith('claim:'))
      return { findings: [...retainedFindings(name, network.fleet), ...pathFindings(name, network.fleet)] };

    this.deadlines.delete(key);
    const controlPlane = network.fleet.controlPlanes.get(refOf(name));
    if (!controlPlane)
      return { findings: examineStrays(refOf(name), network), leaks: registrationLeaks(refOf(name), network) };

    const { findings, resolutions, dueAt, leaks } = examine(controlPlane, this.inputs, now);
    if (dueAt < Infinity) this.deadlines.set(key, dueAt);
    this.nextDeadline = Math.min(this.nextDeadline, dueAt);
    const [group, row] = routingRowOf(controlPlane, resolutions.external, network);
    const routed = Object.values(resolutions).filter(({ entry }) => entry.via !== 'service');
    const hostPaths = routed.map(({ request }) => hostPathOf(request.url.hostname, request.base));
    return { findings, leaks, hostPaths, group: routeGroupId(group), row };
  }

  private record(key: AuditKey, next: Entry): void {
    const previous = this.entries.get(key) ?? { findings: [] };
    if (JSON.stringify({ leaks: [], ...previous }) === JSON.stringify({ leaks: [], ...next })) return;

    for (const finding of previous.findings) this.findings.delete(finding.code, finding);
    for (const at of previous.hostPaths?.flatMap(keysOfHostPath) ?? []) this.dirty.byHostPath.delete(at, key);
    if (previous.group && previous.row) this.routingRows.delete(previous.group, previous.row);

    for (const finding of next.findings) this.findings.add(finding.code, finding);
    for (const at of next.hostPaths?.flatMap(keysOfHostPath) ?? []) this.dirty.byHostPath.add(at, key);
    if (next.group && next.row) this.routingRows.add(next.group, next.row);

    this.recordLeaks(key, previous.leaks ?? [], next.leaks ?? []);

    if (next.row || next.findings.length > 0 || next.leaks?.length) this.entries.set(key, next);
    else this.entries.delete(key);
    this.onChange?.(key.startsWith('plane:') ? refOf(nameIn(key)) : undefined);
  }

  private recordLeaks(key: AuditKey, previous: Leak[], next: Leak[]): void {
    const beyond = (these: Leak[], those: Leak[]): Leak[] =>
      these.filter((leak) => !those.some((other) => JSON.stringify(other) === JSON.stringify(leak)));
    for (const path of new Set(previous.map((leak) => leak.path))) this.leaking.delete(path, key);
    for (const path of new Set(next.map((leak) => leak.path))) this.leaking.add(path, key);
    for (const leak of beyond(previous, next)) this.leakChanges.emit(leak, false);
    for (const leak of beyond(next, previous)) this.leakChanges.emit(leak, true);
  }
}

function nameIn(key: AuditKey): string {
  return key.slice(key.indexOf(':') + 1);
}

function compareFindings(a: Finding, b: Finding): number {
  return (
    compareText(a.namespace, b.namespace) ||
    compareText(a.name, b.name) ||
    compareText(a.kind, b.kind) ||
    compareText(a.message, b.message)
  );
}
