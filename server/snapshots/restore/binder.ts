import { typeMeta, type Resource } from '@/lib/kube/resources';
import type { RestoreJournal } from '@/lib/snapshots/journal';
import { CONTROLLER_MANAGER, fieldManagerOf, fieldOwnersOf, toolsText } from '@/lib/snapshots/ownership';
import { valueAt, type Content } from '@/lib/snapshots/values';
import {
  BIND_COMPLETED,
  bindingObstacle,
  bindingOf,
  CLAIMS,
  claimUidOf,
  phaseOf,
  VOLUMES,
  type Binding,
} from '@/lib/snapshots/volumes';
import { retryOnConflict } from '../../kube/errors';
import type { Running } from '../job';
import type { Outcomes } from './outcomes';
import { AMONG_CONTROLLERS, Obstacle, type Requests } from './requests';

/** How long Kubernetes' own binder gets to mark a volume as Bound, by whether one is known to run. */
const BINDER_MS = { unknown: 2_000, running: 30_000, absent: 0 };

/** Binds a restored claim and its volume again, beside Kubernetes' binder or in its place. */
export class Binder {
  private theirs: keyof typeof BINDER_MS = 'unknown';

  constructor(
    private readonly job: Running<RestoreJournal>,
    private readonly requests: Requests,
    private readonly outcomes: Outcomes,
  ) {}

  /** Counts what `bind` would change. */
  async predict(type: string, saved: Content): Promise<void> {
    const binding = type === CLAIMS.plural && bindingOf(type, saved);
    if (!binding) return;
    const [claim, volume] = await this.read(binding);
    if (claim && phaseOf(claim) !== 'Bound') this.outcomes.count({ type, ...binding.claim }, 'change');
    if (volume && !bindingObstacle(binding, saved, volume) && (!claim || claimUidOf(volume) !== claim.metadata.uid))
      this.outcomes.count({ type: VOLUMES.plural, ...binding.volume }, 'change');
  }

  /** It does nothing unless `saved` is a claim or a volume that was bound. A volume without its claim stays reserved for it. */
  async bind(type: string, saved: Content): Promise<void> {
    const binding = bindingOf(type, saved);
    if (!binding) return;
    await retryOnConflict(async () => {
      const [claim, volume] = await this.read(binding);
      const obstacle = claim && bindingObstacle(binding, claim, volume);
      if (obstacle && type === CLAIMS.plural) throw new Obstacle(obstacle);
      if (obstacle || !claim || !volume) return;
      await this.bindVolume(volume, claim, binding);
      if (type === CLAIMS.plural) await this.bindClaim(claim, saved);
    }, AMONG_CONTROLLERS);
  }

  private read({ claim, volume }: Binding): Promise<(Content | undefined)[]> {
    return Promise.all([this.requests.get(CLAIMS, claim), this.requests.get(VOLUMES, volume)]);
  }

  private async bindVolume(volume: Content, claim: Content, binding: Binding): Promise<void> {
    const { uid } = claim.metadata;
    if (claimUidOf(volume) !== uid) {
      const whole = valueAt(volume, 'spec', 'claimRef') ? {} : { ...typeMeta(CLAIMS), ...binding.claim };
      await this.amend(VOLUMES, volume, { spec: { claimRef: { ...whole, uid } } });
      this.outcomes.count({ type: VOLUMES.plural, ...binding.volume }, 'change');
    } else if (phaseOf(volume) === 'Bound') {
      return;
    }
    // A binder that hears of the bound claim before it hears of this volume would call the claim Lost.
    let live: Content | undefined;
    const since = Date.now();
    const isOver = async (): Promise<boolean> => {
      live = await this.requests.get(VOLUMES, binding.volume);
      if (phaseOf(live) !== phaseOf(volume)) this.theirs = 'running';
      return !live || phaseOf(live) === 'Bound' || Date.now() - since >= BINDER_MS[this.theirs];
    };
    await this.job.waitFor(isOver, Infinity, 50);
    if (!live || phaseOf(live) === 'Bound') return;
    this.theirs = 'absent';
    const status = { phase: 'Bound', reason: null, message: null };
    await this.requests.patch(VOLUMES, live, { status }, CONTROLLER_MANAGER, 'status');
  }

  private async bindClaim(claim: Content, saved: Content): Promise<void> {
    const isMarked = claim.metadata.annotations?.[BIND_COMPLETED] !== undefined;
    if (isMarked && phaseOf(claim) === 'Bound') return;
    const annotations = { [BIND_COMPLETED]: saved.metadata.annotations?.[BIND_COMPLETED] };
    const live = isMarked ? claim : await this.amend(CLAIMS, claim, { metadata: { annotations } });
    const status = { ...(saved.status as object), phase: 'Bound' };
    await this.requests.patch(CLAIMS, live, { status }, fieldManagerOf(saved, 'status'), 'status');
    this.outcomes.count({ type: CLAIMS.plural, ...claim.metadata }, 'change');
  }

  /** Writes as the binder does, and gives back any field that this takes from a tool. */
  private async amend(type: Resource, live: Content, patch: object): Promise<Content> {
    const answer = await this.requests.patch(type, live, patch, CONTROLLER_MANAGER);
    if (toolsText(answer) === toolsText(live)) return answer;
    return this.requests.patch(type, answer, { metadata: { managedFields: fieldOwnersOf(live) } }, CONTROLLER_MANAGER);
  }
}
