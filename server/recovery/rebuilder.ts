import { isHeldBy, readClaim, type Holder } from '@/lib/claims/claim';
import { DESTROYED_FORMAT, destroyedId } from '@/lib/claims/destroyed';
import { AppError } from '@/lib/errors';
import { groupBy } from '@/lib/group-by';
import type { ConfigMap } from '@/lib/kube/core';
import type { KubeObject } from '@/lib/kube/object';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import type { SavedClaim } from '@/lib/recovery/state';
import { FREEZE_FORMAT } from '@/lib/schemas/freeze';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { CLONING_ANNOTATION } from '@/lib/schemas/lifetime';
import { STATE_NAMESPACE } from '@/lib/state';
import { ClaimRecords } from '../claims/records';
import { heldLease } from '../cluster/jobs/lock';
import { LEADER_LEASE, type Manager } from '../cluster/manager';
import { Records } from '../cluster/records';
import { seenIn } from '../cluster/seen';
import { createWithNamespace } from '../kube/create';
import { ignoring } from '../kube/errors';
import { mapAtOnce } from '../process/timing';

/** The writes of a recovery that only the service identity may make. None of them replaces another's object. */
export class Rebuilder {
  private readonly claims: ClaimRecords;

  constructor(private readonly manager: Manager) {
    this.claims = new ClaimRecords(manager.service, manager.fleet.claimRecords);
  }

  /** Whether some Planedeck is leading, and so is there to fill control planes. */
  async hasLeader(): Promise<boolean> {
    return (await heldLease(this.manager.service, LEADER_LEASE)) !== undefined;
  }

  async createNamespace(saved: KubeObject): Promise<void> {
    const { service, fleet } = this.manager;
    const made =
      (await service
        .create(NAMESPACES, { ...saved, metadata: { ...saved.metadata, uid: undefined } })
        .catch(ignoring(409))) ?? (await service.get(NAMESPACES, saved.metadata));
    if (made) await seenIn(fleet.namespaces, made);
  }

  async closePaths(paths: string[]): Promise<void> {
    const records = new Records(this.manager.service, DESTROYED_FORMAT, this.manager.fleet.destroyedRecords);
    for (const [id, some] of groupBy(paths, destroyedId))
      await records.change(id, (now) => ({ ...now, paths: new Set([...(now?.paths ?? []), ...some]) }));
  }

  /** Creates a claim, or passes one that an earlier run left with the lost namespace to `holder`. */
  async claim(saved: SavedClaim, holder: Holder | undefined, { isInUse }: { isInUse: boolean }): Promise<void> {
    const { path, claimedAt, createdBy } = saved;
    const isLost = holder && holder.namespaceUid !== this.manager.fleet.claims.holderFor(holder).namespaceUid;
    const fields = {
      ...holder,
      seen: 'true',
      claimedAt,
      ...(createdBy && { createdBy }),
      ...(saved.scheduleSources && { scheduleSources: saved.scheduleSources.join(' ') }),
      // Until its control plane is there, this would pass for a Destroy. The leader then notes the policy again.
      ...(saved.underDestroy && !isInUse && { underDestroy: 'true' }),
      // A relink must not offer it to another team that has the namespace's name.
      ...(isLost && { keptApart: 'true' }),
    };
    const record = await this.claims.get(path);
    // The freeze comes first, since a run that finds the claim in place does not come here again.
    if (!record && saved.freeze)
      await new Records(this.manager.service, FREEZE_FORMAT, this.manager.fleet.freezeRecords)
        .create(path, saved.freeze)
        .catch(ignoring(409));
    if (!record) return this.claims.create(path, fields);
    if (holder && isHeldBy(readClaim(record), holder)) return;
    if (!saved.holder || !isHeldBy(readClaim(record), saved.holder))
      throw new AppError('ClusterPathClaimed', 'Another control plane has just taken this path, and keeps it.');
    await this.claims.replace(record, fields);
  }

  /** The names of those of these ConfigMaps that exist. */
  async existingFiles(files: ConfigMap[]): Promise<Set<string>> {
    const found = await mapAtOnce(8, files, async ({ metadata: { name } }) => {
      const selection = { namespace: STATE_NAMESPACE, fieldSelector: `metadata.name=${name}`, metadataOnly: true };
      return (await this.manager.service.list(CONFIG_MAPS, selection)).items;
    });
    return new Set(found.flat().map(({ metadata }) => metadata.name));
  }

  async createFile(file: ConfigMap): Promise<void> {
    await createWithNamespace(this.manager.service, CONFIG_MAPS, file).catch(ignoring(409));
  }

  /** Changes the mark of an unfilled control plane. It resolves to false if the mark is no longer the one that was read. */
  async remark({ metadata }: ControlPlane, mark: string): Promise<boolean> {
    const { service, fleet } = this.manager;
    for (;;) {
      const now = await service.get(CONTROL_PLANES, metadata);
      const { uid, resourceVersion, annotations } = now?.metadata ?? {};
      if (uid !== metadata.uid || annotations?.[CLONING_ANNOTATION] !== metadata.annotations?.[CLONING_ANNOTATION])
        return false;
      const patch = { metadata: { resourceVersion, annotations: { [CLONING_ANNOTATION]: mark } } };
      const written = await service.patch(CONTROL_PLANES, metadata, patch).catch(ignoring(404, 409));
      if (written) return seenIn(fleet.controlPlanes, written).then(() => true);
    }
  }
}
