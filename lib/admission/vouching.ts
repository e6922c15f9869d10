import { digest } from '../digest';
import type { AdmissionRequest } from './review';

/*
 * How the webhook knows the API server from any other caller. A secret in a webhook's own path would not do: when a
 * call fails, the API server quotes the URL to whoever made the write. It says nothing of a webhook that may fail, so
 * the secret is in the path of one of those, which is called first and only vouches for the write. The webhooks that
 * must not fail have public paths, and answer only about a write that has just been vouched for.
 */

export const VOUCH_WEBHOOK = 'vouch.planedeck.dev';

export const vouchPath = (secret: string): string => `/vouch/${secret}`;

/** The secret in a path or a URL. One that is short enough to be guessed does not count. */
export const secretIn = (address: string): string | undefined => /\/vouch\/([a-z\d]{32,})$/.exec(address)?.[1];

/** All that an unknown caller is told. Whoever made a write sees it too, if the registration is at fault. */
export const UNKNOWN_CALLER =
  "Planedeck cannot tell that this review comes from the API server. Try again. If that does not help, a platform admin can see why on Planedeck's Status page.";

/**
 * What stays the same about a write through every phase of admission. The new object's content does not, since
 * webhooks change it, but a user who may make this write could have sent any content.
 */
export function fingerprintOf(request: AdmissionRequest): string {
  const { operation, kind, namespace, dryRun = false, userInfo, options, object, oldObject } = request;
  const { name, generateName, namespace: its } = object?.metadata ?? {};
  // A generated name is filled in between two phases.
  const identity = [its || namespace, (operation === 'CREATE' && generateName) || name];
  const old = oldObject && { ...oldObject, metadata: { ...oldObject.metadata, managedFields: undefined } };
  return digest(JSON.stringify([operation, kind, namespace, dryRun, userInfo, options, identity, old])).slice(0, 32);
}
