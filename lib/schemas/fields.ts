import { z } from 'zod';
import { durationRuleFor, formatDuration, LONGEST_LIFETIME, parseDuration } from '../duration';
import { labelFault, SUBDOMAIN_LIMIT, subdomainFault } from '../kube/dns';
import { isSystemKey, labelKeyFault, labelValueFault } from '../kube/labels';

/* The fields that many requests and objects share. The forms validate with the same schemas. */

function checked(faultOf: (value: string) => string | undefined): z.ZodString {
  return z.string().superRefine((value, context) => {
    const message = faultOf(value);
    if (message) context.addIssue({ code: 'custom', message });
  });
}

export const dnsLabel = checked(labelFault);
export const objectName = checked(subdomainFault);
export const shortText = z.string().max(SUBDOMAIN_LIMIT);

export const namespaceParams = z.object({ namespace: dnsLabel });

export function labelsOf<Value extends z.ZodType<string | null>>(
  value: Value,
  faultOf = labelValueFault,
): z.ZodRecord<z.ZodString, Value> {
  return z.record(z.string(), value).superRefine((labels, context) => {
    for (const [key, content] of Object.entries(labels)) {
      const keyFault = isSystemKey(key) ? 'is reserved for Planedeck and kplane' : labelKeyFault(key);
      const valueFault = content === null ? undefined : faultOf(content);
      if (keyFault)
        context.addIssue({ code: 'custom', message: `has the key ${JSON.stringify(key)}, which ${keyFault}` });
      else if (valueFault) context.addIssue({ code: 'custom', message: `has a value for "${key}" that ${valueFault}` });
    }
  });
}

export const labelMap = labelsOf(z.string());
/** Keys as for labels, with any text for a value. */
export const annotationMap = labelsOf(z.string().max(4096), () => undefined);

/** With a resourceVersion, an edit is refused if the object has changed since. */
export const resourceVersion = shortText.min(1).optional();

export const dryRunQuery = z.object({ dryRun: z.stringbool().optional() });

/** A body that is a YAML or JSON file, as its user saved it. */
export const uploadedFile = z.custom<Uint8Array>();

/** A body that is too large to hold, and is read as it arrives. */
export const streamedFile = z.custom<AsyncIterable<Uint8Array>>();

/** In seconds. */
export const lifetime = z
  .int()
  .min(1)
  .max(LONGEST_LIFETIME, `must be at most ${formatDuration(LONGEST_LIFETIME)}, which is ${LONGEST_LIFETIME} seconds`);

export const durationText = checked((text) => (parseDuration(text) ? undefined : `must be ${durationRuleFor(text)}`));
