import { compareText, refOf, type Ref } from '../kube/object';
import { FINDING_CODES, type FindingCode } from '../problems/catalogue';
import { hostPathOf, type HostPath } from '../routing/host-path';
import { compareRoutingRows, routeGroupId, routingRowOf, type RoutingRow } from '../routing/row';
import { SortedMultimap } from '../sorted-multimap';
import { DirtySet, planeKey, type AuditKey } from './dirty-set';
import { examine, examineStrays, type AuditInputs } from './examine';
import type { Finding } from './finding';
import { isInTransit } from './in-transit';
import { orphanFindings, retainedFindings } from './rules/leftovers';
import { platformFindings, webhookFindings } from './rules/platform';

interface Entry {
  findings: Finding[];
  hostPaths?: HostPath[];
  group?: string;
  row?: RoutingRow;
}

/** A fleet's findings and routing, kept current by looking again only at what each change could affect. */
export class Audit {
  readonly routingRows = new SortedMultimap(compareRoutingRows);
  private readonly findings = new SortedMultimap(compareFindings);
  private readonly entries = new Map<AuditKey, Entry>();
  private readonly deadlines = new Map<AuditKey, number>();
  private nextDeadline = Infinity;
  private readonly dirty: DirtySet;

  constructor(
    readonly inputs: AuditInputs,
    /** Told when what is known of a control plane, or without one of the fleet's leftovers, has changed. */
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

  /** Every finding, under its code. The platform's depend on the clock, so they are worked out at each call. */
  findingsByCode(now: number): [FindingCode, readonly Finding[]][] {
    const ofPlatform = [
      ...platformFindings(this.inputs.network, now),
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
    if (key.startsWith('claim:')) return { findings: retainedFindings(name, network.fleet) };

    this.deadlines.delete(key);
    const controlPlane = network.fleet.controlPlanes.get(refOf(name));
    if (!controlPlane) return { findings: examineStrays(refOf(name), network) };

    const { findings, resolutions, dueAt } = examine(controlPlane, this.inputs, now);
    if (dueAt < Infinity) this.deadlines.set(key, dueAt);
    this.nextDeadline = Math.min(this.nextDeadline, dueAt);
    const [group, row] = routingRowOf(controlPlane, resolutions.external, network);
    const routed = Object.values(resolutions).filter(({ entry }) => entry.via !== 'service');
    const hostPaths = routed.map(({ request }) => hostPathOf(request.url.hostname, request.base));
    return { findings, hostPaths, group: routeGroupId(group), row };
  }

  private record(key: AuditKey, next: Entry): void {
    const previous = this.entries.get(key) ?? { findings: [] };
    if (JSON.stringify(previous) === JSON.stringify(next)) return;

    for (const finding of previous.findings) this.findings.delete(finding.code, finding);
    for (const hostPath of previous.hostPaths ?? []) this.dirty.hostPaths.delete(hostPath, key);
    if (previous.group && previous.row) this.routingRows.delete(previous.group, previous.row);

    for (const finding of next.findings) this.findings.add(finding.code, finding);
    for (const hostPath of next.hostPaths ?? []) this.dirty.hostPaths.add(hostPath, key);
    if (next.group && next.row) this.routingRows.add(next.group, next.row);

    if (next.row || next.findings.length > 0) this.entries.set(key, next);
    else this.entries.delete(key);
    this.onChange?.(key.startsWith('plane:') ? refOf(nameIn(key)) : undefined);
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
