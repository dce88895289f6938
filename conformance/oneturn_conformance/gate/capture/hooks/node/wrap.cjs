// Puts a function of ours around one of Node's or a library's, under the same name and with the same members.
"use strict";

// `around(proceed, args, self)` calls `proceed(args)` to run the original.
function wrap(owner, name, around) {
  const original = owner?.[name];
  if (typeof original !== "function") return;
  function wrapper(...args) {
    const target = new.target === wrapper ? original : new.target;
    const proceed = (given) => (target ? Reflect.construct(original, given, target) : Reflect.apply(original, this, given));
    return around(proceed, args, this);
  }
  for (const key of Reflect.ownKeys(original)) {
    Reflect.defineProperty(wrapper, key, Reflect.getOwnPropertyDescriptor(original, key));
  }
  Object.setPrototypeOf(wrapper, Object.getPrototypeOf(original));
  owner[name] = wrapper;
}

const findCallback = (args) => args.findLast((each) => typeof each === "function");

module.exports = { findCallback, wrap };
