import { z } from 'zod';

/** An object of the API, under the name that the OpenAPI document and generated clients give it. */
export function namedObject<Shape extends z.ZodRawShape>(id: string, shape: Shape): z.ZodObject<Shape> {
  return z.object(shape).meta({ id });
}
