// With these types, an action's parameters follow from its command's arguments and options.
declare module "commander" {
  export * from "@commander-js/extra-typings";
}
