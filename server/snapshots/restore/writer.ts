import { resourcePath, qualifiedName, typeMeta } from '@/lib/kube/resources';
import { LIVE_DATA, losesLiveData } from '@/lib/recovery/found';
import { CRD_TYPE, LEFT_OUT } from '@/lib/snapshots/contents';
import { ADVICE, contentDifferences, type Verdict } from '@/lib/snapshots/differences';
import type { RestoreJournal } from '@/lib/snapshots/journal';
import { never, ruleOf } from '@/lib/snapshots/kinds';
import {
  contentOf,
  fitted,
  held,
  isHeld,
  readdressed,
  released,
  releasePatch,
  retiredVersions,
  statusFor,
  statusText,
} from '@/lib/snapshots/objects';
import { fieldManagerOf, fieldOwnersOf, isController, ownershipText } from '@/lib/snapshots/ownership';
import { canonicalText, differingPaths, type Content } from '@/lib/snapshots/values';
import { ignoring, isKubeError, retryOnConflict } from '../../kube/errors';
import type { SavedType } from '../file';
import type { Running } from '../job';
import type { Admission } from './admission';
import { AMONG_CONTROLLERS, Obstacle, type Requests } from './requests';
import { retireVersions } from './stored-versions';

const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json';

/** What the server's own answers say of an object that has been written. */
export interface Written extends Verdict {
  /** Undefined if someone else wrote to the object meanwhile, so that it must be looked at again. */
  resourceVersion?: string;
}

export interface Leave {
  /** The plan showed that its contents are replaced. */
  mayReplace: boolean;
  /** Whatever could free a Service's address has been done, so the Service may now take another. */
  mayReaddress: boolean;
}

/** Writes one saved object, which names its present owners. Each call throws what the control plane refuses. */
export class Writer {
  /** In a recovery, the type and the resourceVersion of each object as this pass has created it. */
  private readonly created = new Set<string>();

  constructor(
    private readonly job: Running<RestoreJournal>,
    private readonly requests: Requests,
    private readonly admission: Admission,
    /** Nobody knows the node ports of a control plane that is being filled, so other ones will do. */
    private readonly isElsewhere: boolean,
  ) {}

  async create(type: SavedType, saved: Content, leave: Leave): Promise<Written> {
    const name = qualifiedName(type);
    const body = held(name, saved, bodyOf(type, fitted(name, saved)));
    const written: Written = {};
    try {
      const finished = await this.finish(type, saved, await this.store(type, saved, body, leave, written), written);
      if (this.job.journal.recovery) this.created.add(`${name} ${finished.resourceVersion}`);
      return finished;
    } catch (error) {
      if (!isKubeError(error, 409) || error.reason !== 'AlreadyExists') throw error;
      // A controller has made it since its type was listed, or an answer was lost.
      return this.update(type, saved, { ...leave, mayReplace: true });
    }
  }

  async update(type: SavedType, saved: Content, leave: Leave): Promise<Written> {
    const name = qualifiedName(type);
    const written: Written = {};
    const write = async (): Promise<Content | undefined> => {
      const live = await this.requests.get(type, saved.metadata);
      if (!live) return undefined;
      if (leave.mayReplace && contentDifferences(name, saved, live, {}).length > 0) {
        // A recovery takes no undo, and nobody has confirmed which objects it replaces.
        const isGuarded = this.job.journal.recovery && !this.created.has(`${name} ${live.metadata.resourceVersion}`);
        if (isGuarded && losesLiveData(name, saved, live)) throw new Obstacle(LIVE_DATA);
        const obstacle = ruleOf(name).obstacle?.(saved, live);
        if (obstacle) throw new Obstacle(obstacle);
        if (name === CRD_TYPE && retiredVersions(saved, live).length > 0) {
          await retireVersions(this.job, this.requests, saved, live);
          return write();
        }
        const body = bodyOf(type, fitted(name, saved, released(name, saved, live)), live);
        return this.store(type, saved, isHeld(live) ? held(name, saved, body) : body, leave, written);
      }
      const { ownerReferences = null } = saved.metadata;
      if (canonicalText(ownerReferences ?? []) === canonicalText(live.metadata.ownerReferences ?? [])) return live;
      return this.requests.patch(type, live, { metadata: { ownerReferences } }, fieldManagerOf(saved));
    };
    const live = await retryOnConflict(write, AMONG_CONTROLLERS);
    if (!live) return written;
    const finished = await this.finish(type, saved, live, written);
    // Its contents were last compared when its type was listed.
    return leave.mayReplace ? finished : { ...finished, resourceVersion: undefined };
  }

  /** Creates or replaces the object, and notes in `written` how the server's answer differs from it. */
  private async store(
    type: SavedType,
    saved: Content,
    body: Content,
    leave: Leave,
    written: Written,
  ): Promise<Content> {
    const name = qualifiedName(type);
    const { namespace, resourceVersion } = body.metadata;
    const isMutated = this.admission.mayChange(type);
    const isAsSent = ruleOf(name).isStoredAsSent && !isMutated;
    let answer: Content;
    try {
      answer = await this.requests.send(type, {
        method: resourceVersion ? 'PUT' : 'POST',
        path: resourcePath(type, resourceVersion ? body.metadata : { namespace }),
        // The answer shows a field that was dropped, so the server need not look for those.
        query: { fieldManager: fieldManagerOf(saved), fieldValidation: 'Ignore' },
        accept: isAsSent ? METADATA_ONLY : undefined,
        body,
      });
    } catch (error) {
      const other = name === 'services' && leave.mayReaddress && isKubeError(error) && readdressed(body, error.message);
      if (!other) throw error;
      if (other.port && !this.isElsewhere) written.difference = ADVICE.port(other.port);
      else written.remark = LEFT_OUT.address;
      return this.store(type, saved, other.service, leave, written);
    }
    if (isAsSent) return { ...body, metadata: answer.metadata };
    // Where nothing mutates the type, a further field is one of the server's defaults.
    const paths = written.remark ? [] : contentDifferences(name, saved, answer, { additions: !isMutated });
    if (paths.length > 0) written.difference ??= ADVICE.admitted(paths);
    return answer;
  }

  /** A create or an update drops the status, and records its own writer as the owner of every field that it sets. */
  private async finish(type: SavedType, saved: Content, answer: Content, written: Written): Promise<Written> {
    const name = qualifiedName(type);
    const manager = fieldManagerOf(saved);
    let tries = 0;
    let hasStatus = false;
    const rest = async (): Promise<Content | undefined> => {
      let live = tries++ === 0 ? answer : await this.requests.get(type, saved.metadata);
      if (!live) return undefined;
      let wanted = fitted(name, saved, live);
      if (!hasStatus && statusText(name, wanted) !== statusText(name, live)) {
        live = await this.writeStatus(type, wanted, live, written);
        wanted = fitted(name, saved, live);
      }
      hasStatus = true;
      if (isHeld(live)) live = await this.requests.patch(type, live, releasePatch(name, saved), manager);

      const owners = fieldOwnersOf(wanted);
      if (ownershipText(owners) === ownershipText(fieldOwnersOf(live))) return live;
      // This must be a patch of its own, or its writer would own the other fields that it set. `[{}]` stands for none.
      const patch = { metadata: { managedFields: owners.length > 0 ? owners : [{}] } };
      live = await this.requests.patch(type, live, patch, manager);
      // The server drops a manager's entry if it no longer has that entry's version.
      const [before, after] = [wanted, live].map((object) =>
        ownershipText(
          fieldOwnersOf(object).filter((each) => !isController(each) && each.apiVersion === typeMeta(type).apiVersion),
        ),
      );
      if (before !== after) written.difference ??= ADVICE.fieldOwners;
      return live;
    };
    // If a controller has deleted it already, the final check decides what that means.
    const live = await retryOnConflict(rest, AMONG_CONTROLLERS).catch(ignoring(404));
    return { ...written, resourceVersion: tries === 1 ? live?.metadata.resourceVersion : undefined };
  }

  private async writeStatus(type: SavedType, wanted: Content, live: Content, written: Written): Promise<Content> {
    const { generation } = live.metadata;
    const write = async (value: unknown, subresource?: 'status'): Promise<Content> => {
      const patch = [value === undefined ? { op: 'remove', path: '/status' } : { op: 'add', path: '/status', value }];
      const answer = await this.requests.patch(type, live, patch, fieldManagerOf(wanted, subresource), subresource);
      const isComputed = ruleOf(qualifiedName(type)).restoresStatus !== undefined;
      if (!isComputed && differingPaths(value, answer.status, { additions: true }).length > 0)
        written.difference ??= ADVICE.admitted([['status']]);
      return answer;
    };
    const answer = await write(statusFor(wanted, generation), 'status').catch(ignoring(404));
    // Without the subresource a status is a field like any other, and writing it starts a new generation.
    return answer ?? write(statusFor(wanted, generation && generation + 1));
  }
}

/** What creates the object, or replaces `live`. */
function bodyOf(type: SavedType, wanted: Content, live?: Content): Content {
  const name = qualifiedName(type);
  const content = contentOf(name, wanted);
  const { uid, resourceVersion } = live?.metadata ?? {};
  return {
    ...content,
    ...typeMeta(type),
    metadata: { ...content.metadata, uid, resourceVersion, ownerReferences: wanted.metadata.ownerReferences },
    status: ruleOf(name).restoresStatus === never ? undefined : wanted.status,
  };
}
