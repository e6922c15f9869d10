import { z } from 'zod';
import { controlPlaneParams } from '../control-planes/requests';
import { URL_KINDS } from '../endpoints/urls';
import { MAX_PAGE_SIZE } from '../fleet/query';
import { FINDING_CODES } from '../problems/catalogue';
import { SEVERITIES } from '../problems/severity';
import { dnsLabel, objectName } from '../schemas/fields';
import { FIXES } from './finding';

/* What the routing and findings calls take. */

const MAX_URL_LENGTH = 2048;

export const searchQuery = z.object({ q: z.string().max(MAX_URL_LENGTH).optional() });

export const pageQuery = searchQuery.extend({
  offset: z.coerce.number().int().min(0).optional(),
  limit: z.coerce.number().int().min(1).max(MAX_PAGE_SIZE).optional(),
});

export const findingsQuery = pageQuery.extend({
  namespace: dnsLabel.optional(),
  name: objectName.optional(),
  severity: z.enum(SEVERITIES).optional(),
  code: z.enum(FINDING_CODES).optional(),
  grouped: z
    .stringbool()
    .optional()
    .describe('Give one finding for each collision, to whoever may see all its parties.'),
});

export const routingRowsQuery = pageQuery.extend({ way: z.string().max(MAX_URL_LENGTH) });
export const traceRequest = z.strictObject({ url: z.string().trim().min(1).max(MAX_URL_LENGTH) });
export const checkRequest = z.strictObject({ url: z.enum(URL_KINDS) });
export const fixParams = controlPlaneParams.extend({ fix: z.enum(FIXES) });
export const retainedParams = z.object({ clusterPath: dnsLabel });
export const purgeRequest = z.strictObject({ clusterPaths: z.array(dnsLabel).min(1).max(100) });

export type FindingsQuery = z.infer<typeof findingsQuery>;
