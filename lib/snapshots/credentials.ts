import { KPLANE_NAMESPACE } from '../kplane';
import type { KubeObject } from '../kube/object';

/** Planedeck's own tokens, a kubeconfig's client key, and a bootstrap token beside the word that introduces one. */
const CREDENTIAL_TEXT = /pdk_[\w-]{60}|client-key-data|token\W{1,6}[a-z\d]{6}\.[a-z\d]{16}\b/i;
const BARE_BOOTSTRAP_TOKEN = /^[a-z\d]{6}\.[a-z\d]{16}\s*$/;
const JWT_PAYLOAD = /\.(eyJ[\w-]+)\./g;
const CERTIFICATE = /-BEGIN CERTIFICATE-+([\w+/=\s]+)/g;
/** The extended key usage `clientAuth`, as a certificate encodes it. */
const CLIENT_AUTH = '\x06\x08\x2b\x06\x01\x05\x05\x07\x03\x02';

function decoded(base64: string): string {
  try {
    return atob(base64.replaceAll('-', '+').replaceAll('_', '/'));
  } catch {
    return '';
  }
}

/**
 * Whether an object holds something that could sign in to the control plane that it is in, such as a Secret with a
 * pipeline's kubeconfig. A credential does not always say which cluster takes it, so any of these kinds counts.
 */
export function holdsCredential(type: string, object: KubeObject & Record<string, unknown>): boolean {
  if (type === 'secrets' && object.metadata.namespace === KPLANE_NAMESPACE) return true;
  const valuesOf = (field: string): string[] => Object.values(object[field] ?? {}).map(String);
  const texts = [
    JSON.stringify(object),
    ...(type === 'secrets' ? valuesOf('data').map(decoded) : []),
    ...(type === 'configmaps' ? [...valuesOf('data'), ...valuesOf('binaryData').map(decoded)] : []),
  ];
  const holds = (pattern: RegExp, mark: string): boolean =>
    texts.some((text) => [...text.matchAll(pattern)].some(([, found = '']) => decoded(found).includes(mark)));
  return (
    texts.some((text) => CREDENTIAL_TEXT.test(text) || BARE_BOOTSTRAP_TOKEN.test(text)) ||
    holds(JWT_PAYLOAD, 'system:serviceaccount:') ||
    (texts.some((text) => text.includes('PRIVATE KEY-')) && holds(CERTIFICATE, CLIENT_AUTH))
  );
}
