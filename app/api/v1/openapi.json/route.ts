import { operation, type RouteHandler } from '@/server/http/operation';
import { openApiDocument, type RouteFiles } from '@/server/app/openapi';

const others: RouteFiles = import.meta.glob(['/app/api/v1/**/route.ts', '!**/openapi.json/route.ts'], { eager: true });

export const GET: RouteHandler = operation({
  run: async () => openApiDocument({ ...others, '/app/api/v1/openapi.json/route.ts': { GET } }),
});
