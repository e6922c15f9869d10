import { MANAGED_BY, type ObjectMeta } from './kube/object';

/** Holds everything that Planedeck stores. */
export const STATE_NAMESPACE = 'planedeck-system';

const RECORD_LABEL = 'planedeck.dev/record';
const VERSION_ANNOTATION = 'planedeck.dev/format-version';

/** A kind of stored record, and the version of its format that this release writes. */
export interface RecordFormat {
  record: string;
  version: string;
}

export function recordMeta({ record, version }: RecordFormat, name: string): ObjectMeta {
  return {
    name,
    namespace: STATE_NAMESPACE,
    labels: { ...MANAGED_BY, [RECORD_LABEL]: record },
    annotations: { [VERSION_ANNOTATION]: version },
  };
}

export function recordSelector({ record }: RecordFormat): string {
  return `${RECORD_LABEL}=${record}`;
}

export function hasFormat({ annotations }: ObjectMeta, { version }: RecordFormat): boolean {
  return annotations?.[VERSION_ANNOTATION] === version;
}
